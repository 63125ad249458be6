from aiohttp import web

from monitor.records.outcomes import Reason
from tests.bots.playing import play, talk, texts


def config(rasa, token):
    return f"bots: {{b: {{type: rasa, url: '{rasa.url}/webhooks/rest/webhook', token: {token}}}}}"


async def test_a_real_form_is_followed_from_a_button_to_its_slots_and_actions(tmp_path, rasa):
    turns = ["hello", {"user": {"press": "Send a parcel"}}, "from Dresden", "3 parcels"]
    played, other = await play(tmp_path, config(rasa, rasa.token), turns, ["send a parcel"])
    greeting, asked, city, booked = played.replies()
    assert (greeting.intent, greeting.flow, asked.flow) == ("greet", None, "pickup_form")
    assert (city.data["city"], next(other.replies()).data["city"]) == ("Dresden", None)
    assert booked.text == "Pickup booked: 3 from Dresden.\nThank you for sending with us."
    assert [c.name for c in booked.tool_calls] == ["pickup_form", "utter_booked", "utter_goodbye"]
    assert (booked.flow, bool(booked.model)) == (None, True)


async def test_a_real_servers_refusal_says_what_the_tracker_needs(tmp_path, rasa):
    [played] = await play(tmp_path, config(rasa, "wrong-token"), ["hello"])
    assert "the tracker (it needs `--enable-api` and `token`): HTTP 401" in played.detail
    assert "wrong-token" not in played.detail + played.quote


async def test_without_the_tracker_one_request_is_enough(tmp_path):
    messages = [{"text": "Moment"}, {"image": "x.png"}, {"text": "Done"}]
    played, requests = await talk(
        tmp_path, lambda _: messages, "type: rasa, url: 'URL', tracker: no"
    )
    assert (texts(played), len(requests)) == (["Moment\nDone"], 1)


async def test_a_flow_its_reset_slots_and_a_handoff_are_read_from_this_turns_events(tmp_path):
    events = [
        {"event": "action", "name": "earlier"},
        {"event": "user"},
        {"event": "slot", "name": "zip", "value": "01067"},
        {"event": "flow_completed", "flow_id": "move"},
        {"event": "slot", "name": "zip", "value": None},
    ]
    stack = [{"flow_id": "complain"}, {"flow_id": "pattern_human_handoff"}]
    tracker = {"events": events, "slots": {"zip": None}, "stack": stack, "latest_message": {}}
    played, _ = await talk(
        tmp_path, lambda seen: [{"text": "x"}] if seen.body else tracker, "type: rasa, url: 'URL'"
    )
    [reply] = played.replies()
    assert (reply.flow, reply.handoff) == ("complain", True)
    assert (reply.data, reply.tool_calls) == ({"zip": "01067"}, [])


async def test_a_429_from_the_tracker_does_not_repeat_the_message(tmp_path):
    def handle(seen):
        refusal = web.Response(status=429, headers={"retry-after": "0"})
        return [{"text": "x"}] if seen.body else refusal

    played, requests = await talk(tmp_path, handle, "type: rasa, url: 'URL'")
    assert played.reason is Reason.RATE_LIMITED
    assert [seen.method for seen in requests] == ["POST", "GET", "GET", "GET"]
