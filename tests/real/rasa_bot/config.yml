# No neural network, so that training takes seconds and always gives the same model.
recipe: default.v1
assistant_id: parcels
language: en
pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
  - name: LogisticRegressionClassifier
  - name: RegexEntityExtractor
policies:
  - name: RulePolicy
