import orjson
import pytest

from monitor.records.outcomes import Reason
from monitor.records.plays import ToolCall
from tests.support.llm import completion, event_stream
from tests.support.projects import play_project, problems_of, write_project
from tests.support.servers import serving

TOOLS = "tools: [{name: move, result: {zip: '{{ args.zip }}', saved: true}}]"
MOVED = ToolCall("move", {"zip": "01067"}, {"zip": "01067", "saved": True})


def project(folder, url, bot, turns="[{user: hi, conditions: [{contains: Hallo}]}]"):
    config = f"bots: {{b: {{type: openai, model: m, base_url: '{url}/v1', api_key: k, {bot}}}}}"
    suite = f"name: s\ncases: [{{name: c, vars: {{shop: Acme}}, turns: {turns}}}]"
    return write_project(folder, config, s=suite)


async def play(folder, answers, bot="", **more):
    """The play, and the bodies of its requests."""
    remaining = iter(answers)
    with serving(lambda seen: next(remaining)) as server:
        [played] = await play_project(project(folder, server.url, bot, **more))
    return played, [seen.json for seen in server.requests]


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"model": "m-2027", "system_fingerprint": "fp_2", "choices": [choice]}


def calling(name="move", arguments='{"zip": "01067"}'):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return completion(None, "tool_calls", tool_calls=[call])


def response(*output, status="completed", **more):
    usage = {"total_tokens": 7}
    return {
        "status": status,
        "error": None,
        "model": "m-2027",
        "output": output,
        "usage": usage,
    } | more


def message(text):
    return {"type": "message", "id": "m1", "content": [{"type": "output_text", "text": text}]}


async def test_the_history_goes_back_unchanged_after_the_system_prompt(tmp_path):
    answers = [completion("{{ 7*7 }} ${HOME}"), completion("Hallo")]
    turns = "[{user: one}, {user: two, conditions: [{contains: Hallo}]}]"
    played, sent = await play(tmp_path, answers, "system: 'For {{ shop }}.'", turns=turns)
    assert sent[1] == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "For Acme."},
            {"role": "user", "content": "one"},
            {"role": "assistant", "content": "{{ 7*7 }} ${HOME}"},
            {"role": "user", "content": "two"},
        ],
    }
    *_, reply = played.replies()
    assert (reply.model, reply.fingerprint, reply.tokens) == ("scripted-2027", "fp_1", 110)


async def test_tool_calls_get_their_canned_results(tmp_path):
    played, sent = await play(tmp_path, [calling(), completion("Hallo")], TOOLS)
    [reply] = played.replies()
    assert (played.outcome, reply.tool_calls, reply.tokens) == ("pass", [MOVED], 220)
    assert sent[0]["tools"][0]["function"]["name"] == "move"
    *_, asked, answered = sent[1]["messages"]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"] == "c1"
    assert orjson.loads(answered["content"]) == MOVED.result


@pytest.mark.parametrize("wrong", [calling("refund"), calling(arguments='{"zip": ')])
async def test_a_wrong_call_is_shown_to_the_model_and_the_conditions(tmp_path, wrong):
    played, sent = await play(tmp_path, [wrong, completion("Hallo")], TOOLS)
    assert "error" in next(played.replies()).tool_calls[0].result
    assert "error" in sent[1]["messages"][-1]["content"]


async def test_a_model_that_never_stops_calling_tools_is_an_error(tmp_path):
    played, sent = await play(tmp_path, [calling()] * 9, f"{TOOLS}, max_tool_rounds: 2")
    assert (played.reason, len(sent)) == (Reason.BOT_ERROR, 3)


async def test_a_stream_is_joined_with_its_calls_and_usage(tmp_path):
    def piece(index, arguments, **named):
        function = {"arguments": arguments} | ({"name": "move"} if named else {})
        return chunk(tool_calls=[{"index": index, "function": function, **named}])

    pieces = piece(0, '{"zip"', id="a"), piece(1, '{"zip": "01067"}', id="b"), piece(0, ':"01067"}')
    texts = {"choices": [], "model": ""}, chunk(content="Hal"), chunk("stop", content="lo")
    usage = {"choices": [], "usage": {"total_tokens": 5}}
    answers = [event_stream(*pieces, "[DONE]"), event_stream(*texts, usage, "[DONE]")]
    played, sent = await play(tmp_path, answers, f"{TOOLS}, stream: true")
    [reply] = played.replies()
    assert (reply.text, reply.tool_calls) == ("Hallo", [MOVED, MOVED])
    assert (reply.model, reply.fingerprint, reply.tokens) == ("m-2027", "fp_2", 5)
    assert 0 < reply.first_token <= reply.latency
    assert [each["tool_call_id"] for each in sent[1]["messages"][-2:]] == ["a", "b"]


@pytest.mark.parametrize("stream", [False, True])
async def test_the_responses_api_carries_calls_and_history(tmp_path, stream):
    call = {
        "type": "function_call",
        "call_id": "c1",
        "name": "move",
        "arguments": '{"zip":"01067"}',
    }
    hosted = {"type": "mcp_call", "name": "find", "arguments": "{}", "output": "7"}
    answers = [
        response({"type": "reasoning"}, hosted, call | {"id": "f1"}),
        response(message("Hallo")),
    ]
    if stream:
        delta = {"type": "response.output_text.delta", "delta": "Hal"}
        answers = [
            event_stream(delta, {"type": "response.completed", "response": a}) for a in answers
        ]
    bot = f"{TOOLS}, api: responses, system: Be brief., max_tokens: 50, stream: {stream}"
    played, sent = await play(tmp_path, answers, bot)
    [reply] = played.replies()
    assert (reply.text, reply.model, reply.tokens) == ("Hallo", "m-2027", 14)
    assert reply.tool_calls == [ToolCall("find", {}, "7"), MOVED]
    assert (reply.first_token is not None) is stream
    assert sent[1]["input"][1] == call
    assert sent[1]["input"][2]["call_id"] == "c1"
    wanted = {"instructions": "Be brief.", "store": False, "max_output_tokens": 50}
    assert wanted.items() <= sent[1].items()


CHAT = chunk(content="Hal"), chunk(content="lo")
DELTA = {"type": "response.output_text.delta", "delta": "Hallo"}
FAILED = response(message("Hallo"), status="failed")


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("chat", CHAT),
        ("chat", [*CHAT, {"error": {"message": "overloaded"}}, "[DONE]"]),
        ("chat", [*CHAT, '{"choices": [', "[DONE]"]),
        ("chat", [*CHAT, chunk(content=7), "[DONE]"]),
        ("responses", [DELTA]),
        ("responses", [DELTA, {"type": "error", "message": "overloaded"}]),
        ("responses", [DELTA, {"type": "response.failed", "response": FAILED}]),
    ],
)
async def test_a_broken_stream_is_an_error_although_its_text_matches(tmp_path, api, events):
    played, _ = await play(tmp_path, [event_stream(*events)], f"api: {api}, stream: true")
    assert played.reason is Reason.BROKEN_STREAM


@pytest.mark.parametrize(
    ("bot", "answer", "reason"),
    [
        ("", completion(None, refusal="Hallo, no."), "ok"),
        ("", completion([{"type": "text", "text": "Hallo"}]), "ok"),
        ("", completion(None), "condition"),
        ("", completion("Hallo", "content_filter"), "bot_error"),
        ("", completion("Hallo", "length"), "bot_error"),
        ("max_tokens: 5", completion("Hallo", "length"), "ok"),
        ("max_tokens: 5", completion("", "length"), "bot_error"),
        ("", {"error": {"message": "overloaded"}}, "bot_error"),
        ("", {"choices": []}, "reply_shape"),
        ("", {"choices": [{"message": {"text": "Hallo"}}]}, "reply_shape"),
        ("", completion(7), "reply_shape"),
        ("", calling(None), "reply_shape"),
        ("", ["Hallo"], "reply_shape"),
        ("api: responses", FAILED, "bot_error"),
        ("api: responses", response(message("Hallo"), status="incomplete"), "bot_error"),
        ("api: responses", response(message(None)), "reply_shape"),
        ("api: responses", completion("Hallo"), "reply_shape"),
    ],
)
async def test_each_kind_of_answer_has_its_reason(tmp_path, bot, answer, reason):
    played, _ = await play(tmp_path, [answer], bot)
    assert played.reason == reason


def test_a_tool_condition_needs_tools(tmp_path):
    turns = "[{user: hi, conditions: [{not: {tool: refund}}]}]"
    [problem] = problems_of(project(tmp_path, "http://127.0.0.1:1", "", turns))
    assert "give it `tools`" in problem


async def test_a_streams_connection_is_not_used_again(tmp_path):
    with serving(lambda seen: event_stream(*CHAT, "[DONE]")) as server:
        [played] = await play_project(project(tmp_path, server.url, "stream: true"))
    assert (played.outcome, server.requests[0].headers["connection"]) == ("pass", "close")
