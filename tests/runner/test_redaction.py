import random

import orjson
import pytest
from aiohttp import web

from monitor.config import patterns
from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, Play, Reply, TurnResult
from monitor.runner.masking import MASK, Values, masked
from monitor.runner.redaction import Redact, redact_exchanges
from tests.support.stage import staged


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


def stored(play):
    return orjson.dumps(play.as_json()).decode()


@pytest.mark.parametrize(
    ("rule", "value", "hidden"),
    [
        ("$.slots.x", "Erika Beispiel", "Beispiel"),
        ("$.slots", {"pin": 4711987}, "4711987"),
        ("$..x", 'a "quoted"\nname', "quoted"),
        (r"'DE\d{20}'", "to DE89370400440532013000.", "0532013000"),
        (r"'^\d{16}$'", "4111111111111111", "4111111111111111"),
        (r"'\bDE\d+'", "IBAN:\nDE89370400", "89370400"),
        ("Müller", "Mu\u0308ller", "ller"),
        (r"$.slots.bank, 'DE\d{20}'", "DE89370400440532013000", "0532013000"),
    ],
)
async def test_what_is_redacted_is_nowhere_in_the_play(stage, rule, value, hidden):
    stage.bot = lambda _: {"reply": f"I have {value}", "slots": {"x": value, "bank": "37040044"}}
    play = await stage.play_case(
        "turns: [{user: a, capture: {x: $.slots.x}},"
        " {user: 'so {{ x }}', conditions: {data: {x: b}}}]",
        config=f"redact: [{rule}]",
    )
    assert (play.reason, len(play.turns)) == (Reason.CONDITION, 2)
    assert hidden not in stored(play)
    assert "I have" in stored(play)


async def test_conditions_see_the_reply_as_it_came(stage):
    stage.bot = lambda _: {"reply": "PIN 4711"}
    play = await stage.play_case(
        "turns: [{user: a, conditions: {contains: 4711}}]", config=r"redact: '\b\d{4}\b'"
    )
    assert (play.reason, next(play.replies()).text) == (Reason.OK, f"PIN {MASK}")


async def test_paths_apply_to_the_body_of_an_error(stage):
    stage.bot = lambda _: web.json_response({"customer": "Erika Beispiel"}, status=500)
    play = await stage.play_case("turns: [{user: a}]", config="redact: $.customer")
    assert play.quote == f'{{"customer": "{MASK}"}}'


async def test_an_echoed_secret_is_removed(stage, monkeypatch):
    monkeypatch.setenv("TOKEN", "petrel/9+20")
    stage.bot = lambda seen: web.Response(status=500, text=f"bad {seen.headers['x-auth']}")
    play = await stage.play_case("turns: [{user: a}]", bot="headers: {x-auth: 'Bearer ${TOKEN}'}")
    assert play.quote == "bad Bearer [secret]"


async def test_a_transcript_that_cannot_be_redacted_is_dropped(stage, monkeypatch):
    monkeypatch.setattr(patterns, "OFF_LOOP_SECONDS", 0.02)
    stage.bot = lambda _: {"reply": "a" * 60 + "!b"}
    play = await stage.play_case("turns: [{user: a}]", config="redact: '(a|aa)+b'")
    assert (play.reason, play.turns) == (Reason.SLOW_PATTERN, [])


async def test_the_judge_gets_a_redacted_conversation_however_many_values_there_are():
    names = [f"customer-{n}" for n in range(10_000)]
    exchange = Exchange("I am customer-7", Reply(" ".join(names), raw=names))
    play = Play("id", "bot", "suite", "case", "", 0, turns=[TurnResult([exchange])])
    (clean,) = await redact_exchanges(play, Redact.model_validate("$[*]"))
    assert (clean.user, set(clean.reply.text.split())) == (f"I am {MASK}", {MASK})


def test_a_short_value_is_masked_only_as_a_word():
    text = "Ada, of Adams Street"
    assert masked(text, Values(["Ada"]).spans(text)) == f"{MASK}, of Adams Street"


def test_no_long_value_survives_masking_however_they_overlap():
    chance = random.Random(1)
    for _ in range(200):
        text = "".join(chance.choices("xy ", k=60))
        values = [text[n : n + chance.randrange(8, 12)] for n in chance.sample(range(48), 4)]
        clean = masked(text, Values(values).spans(text))
        assert not any(value in clean for value in values)
