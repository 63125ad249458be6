"""Whatever JSON an API sends, the result is an answer or a fault with the right reason."""

import copy
import random
from contextlib import aclosing

import pytest

from monitor.project.loader import load_project
from monitor.records.outcomes import Reason
from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import completion, event_stream
from tests.support.projects import write_project

stage = judged.stage

ROUNDS = 60
ODD = [None, True, -1, 1.5, "", "text", [], [None], ["text"], [{}], {}, {"a": 1}]
CALL = {"index": 0, "id": "c", "function": {"name": "m", "arguments": "{}"}}
CHUNK = {"model": "m", "choices": [{"index": 0, "delta": {"content": "a", "tool_calls": [CALL]}}]}
RESPONSE = {
    "status": "completed",
    "usage": {"total_tokens": 1},
    "output": [
        {"type": "message", "content": [{"type": "output_text", "text": "a"}]},
        {"type": "function_call", "call_id": "c", "name": "m", "arguments": "{}"},
    ],
}


def damaged(value, dice):
    """A copy in which one value, at any depth, is replaced."""
    value = copy.deepcopy(value)
    places, waiting = [], [value]
    while waiting:
        node = waiting.pop()
        keys = node if isinstance(node, dict) else range(len(node))
        places += [(node, key) for key in keys]
        waiting += [node[key] for key in keys if isinstance(node[key], dict | list)]
    node, key = dice.choice(places)
    node[key] = dice.choice(ODD)
    return value


@pytest.mark.parametrize(
    ("condition", "answer"),
    [
        ("judge: a", completion('{"pass": true}')),
        ("similar: a", {"data": [{"index": n, "embedding": [1, 1]} for n in range(2)]}),
    ],
)
async def test_a_damaged_answer_is_the_judges_fault(stage, condition, answer):
    dice = random.Random(1)
    stage.llm.fault = lambda seen: damaged(answer, dice)
    plays = await stage.play_all(checking(condition), times=ROUNDS, llm="attempts: 1, cache_for: 0")
    assert {play.reason for play in plays} - {Reason.CONDITION} == {Reason.OK, Reason.JUDGE}


@pytest.mark.parametrize(
    ("bot", "answer", "send"),
    [
        ("api: chat", completion("a", tool_calls=[CALL]), lambda body: body),
        ("stream: true", CHUNK, lambda chunk: event_stream(chunk, "[DONE]")),
        ("api: responses", RESPONSE, lambda body: body),
    ],
)
async def test_a_damaged_answer_is_the_openai_bots_fault(stage, bot, answer, send):
    dice = random.Random(1)
    stage.llm.fault = lambda seen: send(damaged(answer, dice))
    keys = (
        f"model: m, base_url: '{stage.llm.base_url}', tools: [{{name: move}}], max_tool_rounds: 1"
    )
    suite = f"name: s\ncases: [{{name: c, {checking('contains: a')}}}]"
    config = write_project(stage.folder, f"bots: {{b: {{type: openai, {keys}, {bot}}}}}", s=suite)
    project = load_project(config)
    async with aclosing(project.runner()) as runner:
        plays = [await runner.play(project.scripts[0]) for _ in range(ROUNDS)]
    reasons = {play.reason for play in plays}
    assert Reason.REPLY_SHAPE in reasons
    assert Reason.INTERNAL not in reasons
