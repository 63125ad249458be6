"""What every bot type and ready configuration has to do."""

import json
import logging

import orjson
import pytest

from monitor.bots.registry import BOT_TYPES
from monitor.records.outcomes import Outcome, Reason
from monitor.records.plays import ToolCall
from tests.bots.fakes import KINDS, SECRET, fake_bot
from tests.bots.playing import play, texts

every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def playing(tmp_path, monkeypatch):
    async def playing(kind, *cases, **options):
        with fake_bot(kind, monkeypatch, **options) as (playing.bots, config):
            return await play(tmp_path, config, *cases)

    return playing


def test_no_bot_type_is_left_out():
    assert all(any(kind.startswith(name) for kind in KINDS) for name in BOT_TYPES.entries)


@every_kind
async def test_turns_share_a_session_and_concurrent_cases_do_not(playing, kind):
    awkward = 'Ann "\\ \n ü\u2028 ${HOME}'
    cases = [[f"I am {name}", "who am I"] for name in (awkward, "Bo", "Cy")]
    plays = await playing(kind, *cases, ["who am I"])
    assert [(each.detail, each.teardown_error) for each in plays] == [("", None)] * 4
    assert [texts(each)[-1] for each in plays] == [
        *(f"You are {name}" for name in (awkward, "Bo", "Cy")),
        "A stranger",
    ]
    assert all(reply.latency > 0 for each in plays for reply in each.replies())
    to_the_bot = [seen for seen in playing.bots.requests if "directline" in seen.path or seen.body]
    assert all(seen.headers["x-botcanary-synthetic"] for seen in to_the_bot)


@every_kind
async def test_a_silent_bot_times_out(playing, kind):
    [played] = await playing(kind, ["hang"], timeout="50ms")
    assert played.detail.endswith("no complete answer within 50ms")
    assert sum(b"hang" in seen.body for seen in playing.bots.requests) <= 1


@every_kind
async def test_an_error_inside_a_200_or_another_shape_is_an_error(playing, kind):
    failed, reshaped = await playing(kind, ["fail"], ["reshape"])
    silent_about_errors = kind in ("cognigy", "voiceflow")  # they answer with no output
    assert failed.reason in (
        (Reason.REPLY_SHAPE,) if silent_about_errors else (Reason.BOT_ERROR, Reason.BROKEN_STREAM)
    )
    assert reshaped.reason in (Reason.REPLY_SHAPE, Reason.BROKEN_STREAM)


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.streams])
async def test_a_cut_stream_is_an_error_although_its_text_matches(playing, kind):
    turn = {"conditions": [{"contains": "Hallo"}]}
    cut, whole = await playing(kind, [turn | {"user": "cut"}], [turn | {"user": "whole"}])
    assert (cut.reason, whole.reason) == (Reason.BROKEN_STREAM, Reason.OK)
    [reply] = whole.replies()
    assert 0 < reply.first_token <= reply.latency


@every_kind
async def test_no_secret_is_in_any_output(playing, kind, caplog):
    caplog.set_level(logging.DEBUG)
    leaked, crashed = await playing(kind, ["leak"], ["crash"])
    assert (leaked.outcome, crashed.outcome) == (Outcome.PASS, Outcome.ERROR)
    if kind != "langgraph":  # which is sent no key
        assert "[secret]" in texts(leaked)[0]
        assert "[secret]" in crashed.quote
    logged = [r.getMessage() for r in caplog.records if not r.name.startswith("aiohttp.")]
    output = orjson.dumps([leaked.as_json(), crashed.as_json()]).decode() + json.dumps(logged)
    # Nor in the pieces in which a stream brought it.
    for piece in ("obtained-token", "cret-", *(SECRET[n : n + 4] for n in (0, 4, 5, 6))):
        assert f'"{piece}"' not in output and (len(piece) == 4 or piece not in output)


async def test_dify_shows_each_tool_once_with_the_variables_and_cleans_up(playing):
    passed, _ = await playing("dify", ["hi"], ["fail"])
    [reply] = passed.replies()
    assert [call.name for call in reply.tool_calls] == ["lookup", "refund"]
    assert reply.tool_calls[1] == ToolCall("refund", {"order": 7}, "done")
    assert (reply.text, reply.data) == ("Hallo, hi", {"zip": "01067"})
    assert sorted(playing.bots.closed) == sorted(playing.bots.said)


async def test_langgraph_shows_only_the_latest_turn_and_cleans_up(playing):
    [played] = await playing("langgraph", ["one", "two"])
    *_, reply = played.replies()
    assert (reply.text, reply.model, reply.data) == ("Hallo, two", "small-1", {"zip": "01067"})
    assert reply.tool_calls == [ToolCall("find", {}, {"found": True})]
    assert playing.bots.closed == [played.session_id]


@pytest.mark.parametrize("kind", ["cognigy", "voiceflow"])
async def test_a_pressed_button_sends_its_payload(playing, kind):
    [played] = await playing(kind, ["menu", {"user": {"press": "yes"}}])
    assert texts(played) == ["Hallo, menu", "Hallo, pressed"]


@pytest.mark.parametrize(("kind", "word"), [("voiceflow", "launch"), ("copilot-studio", "welcome")])
async def test_the_greeting_is_kept_apart_from_the_first_reply(playing, kind, word):
    [played] = await playing(kind, ["hi"])
    assert (played.greeting.text, texts(played)) == (f"Hallo, {word}", ["Hallo, hi"])
