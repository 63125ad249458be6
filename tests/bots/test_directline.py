from aiohttp import web

from monitor.records.outcomes import Reason
from tests.bots.playing import talk, texts

BOT = "type: directline, url: 'URL', secret: channel-secret, poll: 5ms, quiet: 300ms"


def service(*pages):
    """Each poll gets the next page of the bot's activities."""
    waiting = list(pages)

    def handle(seen):
        if seen.path == "/conversations":
            return {"conversationId": "c1"}
        if seen.method == "POST":
            return {"id": "ours"}
        page = waiting.pop(0) if waiting else []
        if isinstance(page, web.Response):
            return page
        activities = [{"type": "message", "from": {"id": "bot"}} | each for each in page]
        return {"activities": activities, "watermark": str(len(waiting)) if page else None}

    return handle


async def test_messages_are_gathered_until_a_silence_and_the_watermark_is_kept(tmp_path):
    handoff = {"type": "event", "name": "handoff.initiate"}
    pages = [{"id": "ours", "text": "hi"}, {"text": "Moment"}], [], [{"text": "Done"}, handoff]
    played, requests = await talk(tmp_path, service(*pages), BOT)
    [reply] = played.replies()
    assert (reply.text, reply.handoff) == ("Moment\nDone", True)
    assert [seen.path.partition("?")[2] for seen in requests[2:6]] == [
        *("", "watermark=2", "watermark=2", "watermark=0")
    ]
    assert played.duration - reply.latency >= 0.29


async def test_a_welcome_alone_is_no_answer(tmp_path):
    welcome = {"text": "Welcome", "replyToId": "update", "inputHint": "expectingInput"}
    played, _ = await talk(tmp_path, service([welcome]), f"{BOT}, timeout: 100ms")
    assert played.reason is Reason.TIMEOUT


async def test_cards_are_read_and_their_buttons_pressed(tmp_path):
    hero = {"title": "Pick", "buttons": [{"type": "imBack", "title": "A", "value": "a!"}]}
    adaptive = {
        "body": [{"type": "Container", "items": [{"type": "TextBlock", "text": "Sure?"}]}],
        "actions": [{"type": "Action.Submit", "title": "B", "data": {"ok": True}}],
    }
    menu = {
        "attachments": [{"content": hero}, {"content": adaptive}],
        "suggestedActions": {"actions": [{"type": "messageBack", "title": "C", "text": "c!"}]},
        "inputHint": "expectingInput",
    }
    presses = [{"user": {"press": title}} for title in "ABC"]
    played, requests = await talk(tmp_path, service(*[[menu]] * 4), BOT, "hi", *presses)
    assert texts(played)[0] == "Pick\nSure?"
    sent = [(seen.json.get("text"), seen.json.get("value")) for seen in requests if seen.body]
    assert sent[1:] == [("a!", None), (None, {"ok": True}), ("c!", None)]


async def test_an_expired_token_is_not_the_bots_fault(tmp_path):
    expired = web.json_response({"error": {"code": "TokenExpired"}}, status=403)
    played, _ = await talk(tmp_path, service(expired), BOT)
    assert played.reason is Reason.CREDENTIALS
