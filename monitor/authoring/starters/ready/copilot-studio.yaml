# A Copilot Studio agent, through Direct Line.
type: directline
token_url: "${BOT_URL}"  # the agent's token endpoint
greeting: true
