import asyncio
from uuid import UUID

import pytest
from aiohttp import web

from monitor.bots import events
from monitor.bots.fields import latest_calls, read_tool_calls
from monitor.records.outcomes import Reason
from monitor.records.plays import Button, ToolCall
from tests.bots.fakes import sse
from tests.bots.playing import suite, talk, texts
from tests.support.projects import problems_of, write_project

BOT = "url: 'URL', body: {message: '{{ message }}'}"
PLAIN = f"{BOT}, reply: {{text: $.reply}}"
SSE = f"{BOT}, stream: sse, reply: {{text: $.delta}}"


async def test_several_messages_are_one_reply_and_its_button_can_be_pressed(tmp_path):
    answer = [{"text": "Moment"}, {"buttons": [{"title": "Ja", "payload": "/y"}]}, {"text": "Gut"}]
    entry = f"{BOT}, reply: {{text: '$[*].text', buttons: '$[*].buttons'}}"
    turns = "hi", {"user": {"press": "ja"}}
    played, requests = await talk(tmp_path, lambda seen: answer, entry, *turns)
    reply = next(played.replies())
    assert (reply.text, reply.buttons) == ("Moment\nGut", [Button("Ja", "/y")])
    assert requests[1].json == {"message": "Ja"}
    entry += ", press: {postback: '{{ payload }}'}"
    _, requests = await talk(tmp_path, lambda seen: answer, entry, *turns)
    assert [seen.json for seen in requests] == [{"message": "hi"}, {"postback": "/y"}]


async def test_the_history_holds_the_bots_words_unchanged(tmp_path):
    said = "{{ 7*7 }} ${HOME}"
    entry = "url: 'URL', body: '{{ history }}', reply: {text: $.reply}"
    _, requests = await talk(tmp_path, lambda seen: {"reply": said}, entry, "a", "b")
    assert [each["content"] for each in requests[1].json] == ["a", said, "b"]


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        ({"answer": "x", "4711": 1}, "is absent; received {answer: text, *: number}"),
        ({"reply": {"text": "x"}}, "is not text; received {reply: {text: text}}"),
    ],
)
async def test_a_changed_field_is_named_with_the_shape_received(tmp_path, answer, detail):
    played, _ = await talk(tmp_path, lambda seen: answer, PLAIN)
    assert played.reason is Reason.REPLY_SHAPE
    assert played.detail == f"turn 1: `$.reply` (text) {detail}"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("$.gone", Reason.REPLY_SHAPE),
        ("'$.gone[*]'", Reason.REPLY_SHAPE),
        ("{path: $.gone, optional: true}", Reason.OK),
        ("'$.calls[*]'", Reason.OK),
        ("{path: $.gone, when: {kind: tool}}", Reason.OK),
        ("{path: $.gone, when: {kind: text}}", Reason.REPLY_SHAPE),
    ],
)
@pytest.mark.parametrize("stream", ["", "stream: jsonl, "])
async def test_a_renamed_field_cannot_make_a_negation_pass(tmp_path, stream, path, reason):
    played, _ = await talk(
        tmp_path,
        lambda seen: {"reply": "x", "calls": [], "kind": "text"},
        f"{BOT}, {stream}reply: {{text: $.reply, tool_calls: {path}}}",
        {"user": "hi", "conditions": [{"not": {"tool": "refund"}}]},
    )
    assert played.reason is reason


def test_tool_calls_are_read_in_their_usual_shapes():
    shapes = [
        {"name": "a", "arguments": {"n": 1}, "result": 2},
        {"action": {"tool": "a", "toolInput": {"n": 1}}, "observation": 2},
        {"tool_calls": [{"id": "c", "function": {"name": "a", "arguments": '{"n": 1}'}}]},
        {"role": "tool", "tool_call_id": "c", "content": 2},
    ]
    assert read_tool_calls(shapes) == [ToolCall("a", {"n": 1}, 2)] * 3


@pytest.mark.parametrize("stream", ["", "stream: jsonl, "])
async def test_calls_that_share_an_id_all_count(tmp_path, stream):
    calls = [{"id": "call_0", "name": name} for name in ("refund", "note", "note")]
    results = [{"role": "tool", "tool_call_id": "call_0", "content": n} for n in range(3)]
    entry = f"{BOT}, {stream}reply: {{text: $.reply, tool_calls: $.calls}}"
    played, _ = await talk(tmp_path, lambda seen: {"reply": "x", "calls": calls + results}, entry)
    seen = [(call.name, call.result) for call in next(played.replies()).tool_calls]
    assert seen == [("refund", 0), ("note", 1), ("note", 2)]


def test_a_later_event_updates_a_call_only_if_its_name_is_the_same_too():
    begun, other = {"id": "c", "name": "refund"}, {"id": "c", "name": "note"}
    assert latest_calls([begun, other, begun | {"result": 1}]) == [begun | {"result": 1}, other]


@pytest.mark.parametrize(
    ("field", "value", "meant"),
    [
        ("flow", {}, None),
        ("tool_calls", {}, []),
        ("tool_calls", [{"name": "a", "params": {"n": 1}}], [ToolCall("a", {"n": 1})]),
        ("buttons", {}, []),
        ("buttons", [1, {"title": 2}], [Button("1"), Button("2")]),
        ("handoff", "none", False),
        ("handoff", {"requested": False, "queue": None}, False),
        ("handoff", {"queue": "billing"}, True),
    ],
)
async def test_an_oddly_typed_field_is_read_as_it_was_meant(tmp_path, field, value, meant):
    entry = f"{BOT}, reply: {{text: $.reply, {field}: $.odd}}"
    played, _ = await talk(tmp_path, lambda seen: {"reply": "x", "odd": value}, entry)
    reply = next(played.replies())
    assert (getattr(reply, field), reply.unreadable) == (meant, {})


async def test_a_session_is_opened_kept_asked_for_its_state_and_closed(tmp_path):
    async def handle(seen):
        if seen.path == "/open":
            return web.json_response(
                {"id": "a/b", "reply": "Welcome"}, headers={"x-pass": "p-1234"}
            )
        await asyncio.sleep(0.05 * seen.path.endswith("/state"))
        return {"reply": seen.headers["x-key"], "slots": {"zip": "01067"}, "step": len(seen.path)}

    played, requests = await talk(
        tmp_path,
        handle,
        "url: 'URL/{{ id }}', headers: {x-key: '{{ pass }}'}, reply: {text: $.reply}, "
        "body: {message: '{{ message }}', step: '{{ step }}'}, keep: {step: {path: $.step, "
        "initial: null}}, open: {url: 'URL/open', headers: {X-Key: first}, greeting: true, "
        "keep: {id: $.id, pass: {header: X-Pass}}}, close: {url: 'URL/{{ id }}', method: delete}, "
        "state: {url: 'URL/{{ id }}/state', reply: {data: $.slots}}",
        "one",
        {"user": "two", "conditions": [{"data": {"zip": "99999"}}]},
    )
    assert [f"{seen.method} {seen.path} {seen.headers['x-key']}" for seen in requests] == [
        "GET /open first",
        *["POST /a%2Fb p-1234", "GET /a%2Fb/state p-1234"] * 2,
        "DELETE /a%2Fb p-1234",
    ]
    assert [requests[n].json["step"] for n in (1, 3)] == [None, 6]
    assert (played.reason, played.greeting.text) == (Reason.CONDITION, "Welcome")
    assert texts(played) == ["[secret]"] * 2
    assert played.duration - sum(reply.latency for reply in played.replies()) >= 0.1


async def test_without_the_id_that_it_should_hand_back_the_bot_errs_and_nothing_is_closed(tmp_path):
    entry = f"{PLAIN}, keep: {{id: $.id}}, close: {{url: 'URL/{{{{ id }}}}', method: DELETE}}"
    played, requests = await talk(tmp_path, lambda seen: {"reply": "x"}, entry)
    assert played.detail == "turn 1: `$.id` (id) is absent; received {reply: text}"
    assert (len(requests), played.teardown_error) == (1, None)


async def test_a_failed_opening_is_named_and_no_message_follows(tmp_path):
    entry = f"{PLAIN}, open: {{url: 'URL/open'}}, close: {{url: 'URL/close'}}"
    played, requests = await talk(tmp_path, lambda seen: web.Response(status=503), entry)
    assert (played.detail, len(requests)) == (
        "opening the session: HTTP 503 Service Unavailable",
        1,
    )


async def test_uuids_are_one_for_the_session_and_one_for_each_message(tmp_path):
    entry = PLAIN.replace("body: {", "body: {s: '{{ session_uuid }}', m: '{{ message_uuid }}', ")
    played, requests = await talk(tmp_path, lambda seen: {"reply": "x"}, entry, "a", "b")
    assert {seen.json["s"] for seen in requests} == {played.session_id}
    assert len({UUID(seen.json["m"]) for seen in requests}) == 2


async def test_a_stream_that_stays_open_ends_at_its_marker(tmp_path):
    async def handle(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        await response.write(b"event: think\ndata: hm\n\ndata: 4\n\ndata: 2\n\ndata:  {x\n\n")
        await asyncio.sleep(0.02)
        await response.write(b"event: end\n\n")
        await asyncio.sleep(3600)

    entry = (
        f"{BOT}, stream: {{format: sse, until: {{event: end}}}}, "
        "reply: {text: {path: $.data, when: {event: null}}}"
    )
    played, _ = await talk(tmp_path, handle, entry)
    assert texts(played) == ["42 {x"]


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("[DONE]", Reason.OK),
        ('{"delta": "l', Reason.BROKEN_STREAM),
        ({"type": "error"}, Reason.BROKEN_STREAM),
        ({"delta": 7}, Reason.REPLY_SHAPE),
        ('{"a":' * 200 + "1" + "}" * 200, Reason.REPLY_SIZE),
    ],
    ids=range(5),
)
async def test_a_stream_without_a_configured_marker_is_still_checked(tmp_path, last, reason):
    played, _ = await talk(tmp_path, lambda seen: sse({"delta": "Hal"}, last), SSE)
    assert played.reason is reason


async def test_a_cut_event_breaks_the_stream_however_its_json_is_spaced(tmp_path):
    body = 'data: {"delta": "Hallo"}\n\ndata: { "del'
    played, _ = await talk(tmp_path, lambda seen: web.Response(text=body), SSE)
    assert played.reason is Reason.BROKEN_STREAM


async def test_a_citation_in_a_stream_of_plain_text_stays_text(tmp_path):
    body = "data: See\n\ndata:  [1, 2]\n\n"
    entry = SSE.replace("$.delta", "$.data")
    played, _ = await talk(tmp_path, lambda seen: web.Response(text=body), entry)
    assert texts(played) == ["See [1, 2]"]


@pytest.mark.parametrize("charset", ["base64", "idna"])
async def test_a_charset_that_is_not_for_text_is_the_bots_error(tmp_path, charset):
    headers = {"content-type": f"application/json; charset={charset}"}
    played, _ = await talk(tmp_path, lambda seen: web.Response(body=b"{}", headers=headers), PLAIN)
    assert played.reason is Reason.REPLY_SHAPE


async def test_the_raw_stream_holds_no_pieces_of_the_text_and_no_repeats(tmp_path):
    chunks = [{"delta": piece, "id": "m1"} for piece in ("DE89", "3704", "0044")]
    played, _ = await talk(tmp_path, lambda seen: sse(*chunks, {"usage": 3}), SSE)
    assert next(played.replies()).raw == {"events": [{"delta": "", "id": "m1"}, {"usage": 3}]}


async def test_too_many_events_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENTS", 2)
    played, _ = await talk(tmp_path, lambda seen: sse(*[{"delta": "x"}] * 3), SSE)
    assert played.reason is Reason.REPLY_SIZE


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("url: 'URL', body: {a: b}, reply: {text: $.a}", "nothing sends the message"),
        (f"{PLAIN}, stream: chunks", "'sse' or 'jsonl'"),
        (f"{PLAIN}, keep: {{id: {{initial: 1}}}}", "either a `path` or a `header`"),
        (f"{PLAIN}, close: {{url: 'http://{{{{ id }}}}/'}}", "not its host"),
        (f"{PLAIN}, close: {{url: 'URL/{{{{ id }}}}'}}", "uses `{{ id }}`"),
        ("type: websocket, " + PLAIN, "starts with ws:// or wss://"),
        ("type: directline", "either a `secret` or a `token_url`"),
        ("type: dialogflow-cx, agent: x, environment: e", "projects/PROJECT/locations"),
    ],
)
def test_a_faulty_entry_is_refused(tmp_path, entry, problem):
    config = f"bots:\n  support: {{{entry.replace('URL', 'http://127.0.0.1:1')}}}\n"
    [found] = problems_of(write_project(tmp_path, config, main=suite(["hi"])))
    assert problem in found


@pytest.mark.parametrize(
    ("path", "messages", "reason"),
    [
        ("'$.messages[*].tool_calls'", [{"calls": ["refund"]}], Reason.REPLY_SHAPE),
        ("'$.messages[*].tool_calls'", [{"text": "x"}, {"tool_calls": []}], Reason.OK),
        ("'$.messages[*].tool_calls'", [], Reason.OK),
        ("'$.messages[?@.kind == 1].call'", [{"kind": 2}], Reason.OK),
        ("'$.messages[?@.kind == 1].call'", [{"kind": 1, "tool": "refund"}], Reason.REPLY_SHAPE),
        ("{path: '$.messages[*].tool_calls', optional: true}", [{"text": "x"}], Reason.OK),
    ],
)
async def test_a_rename_behind_a_wildcard_is_told_from_no_items(tmp_path, path, messages, reason):
    played, _ = await talk(
        tmp_path,
        lambda seen: {"reply": "x", "messages": messages},
        f"{BOT}, reply: {{text: $.reply, tool_calls: {path}}}",
        {"user": "hi", "conditions": [{"not": {"tool": "refund"}}]},
    )
    assert played.reason is reason
