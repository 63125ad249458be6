# The broken model is trained without this file.
version: "3.1"
nlu:
  - intent: inform
    examples: |
      - from [Dresden](city)
      - from [Leipzig](city)
      - in [Hamburg](city)
      - [Dresden](city)
  - lookup: city
    examples: |
      - Berlin
      - Dresden
      - Hamburg
      - Leipzig
