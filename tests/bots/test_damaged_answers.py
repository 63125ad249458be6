"""Whatever a bot sends in place of its answer is that bot's fault, and never a fault of ours."""

import json
import random
import re

import pytest
from aiohttp import web

from monitor.records.outcomes import Outcome
from tests.bots.fakes import KINDS, fake_bot
from tests.bots.playing import play

PLAYS = 25
_STRANGERS = ["null", "7", "true", '""', '"x"', "[]", "{}", "[null]", '{"a": {}}', '"\\ud83d"']
_VALUE = re.compile(r'"(?:[^"\\]|\\.)*"|\{[^{}]*\}|\[[^\[\]]*\]')


def damaged(text, chance):
    """One key, text, object or list is replaced, or the text is cut."""
    values = [found for n in range(len(text)) if (found := _VALUE.match(text, n))]
    if not values or chance.random() < 0.1:
        return text[: chance.randrange(len(text) + 1)]
    value = chance.choice(values)
    return text[: value.start()] + chance.choice(_STRANGERS) + text[value.end() :]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "websocket"])
async def test_a_damaged_answer_passes_or_is_the_bots_error(tmp_path, monkeypatch, kind):
    async def handle(seen):
        answer = await proper(seen)
        if not isinstance(answer, web.Response):
            answer = web.Response(text=json.dumps(answer))
        chance = random.Random(next(seeds))
        if answer.body and chance.random() < 0.5:
            answer.text = damaged(answer.text, chance)
        return answer

    seeds = iter(range(10**9))
    with fake_bot(kind, monkeypatch, "200ms", PLAYS) as (bots, config):
        proper = getattr(bots, KINDS[kind].handler)
        setattr(bots, KINDS[kind].handler, handle)
        plays = await play(tmp_path, config, *[["one", "two"]] * PLAYS)
    assert [each.detail for each in plays if each.reason == "internal"] == []
    assert any(each.outcome is Outcome.ERROR for each in plays)
