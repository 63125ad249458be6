# A Dialogflow CX agent.
type: dialogflow-cx
agent: "${DIALOGFLOW_AGENT}"  # projects/PROJECT/locations/REGION/agents/ID
environment: "${DIALOGFLOW_ENVIRONMENT}"  # its id, or draft
language: en
service_account_file: "${GOOGLE_APPLICATION_CREDENTIALS}"
