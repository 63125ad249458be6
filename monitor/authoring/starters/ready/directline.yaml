# A Bot Framework bot, through Direct Line.
type: directline
url: "${BOT_URL:-https://directline.botframework.com/v3/directline}"
secret: "${DIRECT_LINE_SECRET}"
