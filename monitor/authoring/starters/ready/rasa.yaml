# Rasa's REST channel.
type: rasa
url: "${BOT_URL:-http://localhost:5005}"
tracker: true  # slots, intents and actions; the server needs --enable-api
# token: "${RASA_TOKEN}"
