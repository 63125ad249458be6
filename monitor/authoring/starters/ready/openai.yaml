# A prompt and a model behind an OpenAI-compatible API.
type: openai
base_url: "${BOT_URL:-https://api.openai.com/v1}"
api_key: "${OPENAI_API_KEY}"
model: gpt-5-mini
system: You are the support assistant of an online shop.
