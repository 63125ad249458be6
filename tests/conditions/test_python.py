import pytest

from monitor.conditions.base import Scene
from monitor.conditions.evaluation import evaluate
from monitor.records.outcomes import Reason
from monitor.records.plays import Reply
from tests.support.plugins import installed
from tests.support.written import condition, refusal_of, verdict_of

SOURCE = """
import sys, threading
from monitor.conditions.base import Consulted, Finding, ValueCondition

def short(reply, words=3):
    return len(reply.text.split()) <= words, f"{len(reply.text.split())} words"
async def later(reply):
    return False
def meddles(reply):
    reply.text = "changed"
    return True
def raises(reply):
    raise KeyError("oops")
def exits(reply):
    sys.exit(0)
def forgets(reply):
    return "yes"
def hangs(reply):
    threading.Event().wait(5)

class Shouts(ValueCondition):
    shorthand = "wanted"
    wanted: bool
    def check(self, scene):
        return Finding(scene.reply.text[0].isupper() == self.wanted, scene.reply.text)

class Broken(Consulted):
    @classmethod
    async def consult(cls, conditions, scene):
        raise RuntimeError("oops")
"""
FUNCTIONS = ["short", "later", "meddles", "raises", "exits", "forgets", "hangs", "gone"]
CONDITIONS = {"shouts": "Shouts", "broken": "Broken", "function": "short", "half": "Consulted"}


@pytest.fixture(scope="module", autouse=True)
def package(tmp_path_factory):
    points = {
        "botcanary.python": {name: f"our_checks:{name}" for name in FUNCTIONS},
        "botcanary.conditions": {key: f"our_checks:{name}" for key, name in CONDITIONS.items()},
    }
    with installed(tmp_path_factory.mktemp("package"), "our_checks", SOURCE, points):
        yield


async def test_a_function_gets_the_reply_and_its_arguments():
    verdict = await verdict_of("python: {name: short, args: {words: 1}}", "two words")
    assert (verdict.held, verdict.observed) == (False, "2 words")
    assert (await verdict_of("python: short", "two words")).held is True


async def test_a_function_may_be_async():
    assert (await verdict_of("python: later", "hi")).held is False


async def test_a_function_cannot_change_the_reply():
    assert (await verdict_of("all_of: [{python: meddles}, {equals: hi}]", "hi")).held


@pytest.mark.parametrize("call", ["raises", "exits", "forgets", "{name: hangs, timeout: 10ms}"])
async def test_a_broken_function_is_undecided_also_under_not(call):
    verdict = await verdict_of(f"not: {{python: {call}}}", "hi")
    assert (verdict.held, verdict.reason) == (None, Reason.INTERNAL)


async def test_a_package_adds_a_condition():
    assert [(await verdict_of("shouts: yes", text)).held for text in ("HI", "hi")] == [True, False]


async def test_a_fault_in_a_plug_in_does_not_hide_the_failure_beside_it():
    checks = [condition(text) for text in ("broken: {}", "shouts: yes", "contains: hello")]
    verdicts = await evaluate(checks, Scene(Reply(""), {}), {})
    assert [verdict.held for verdict in verdicts] == [None, None, False]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("python: os:getcwd", "unknown `botcanary.python` entry point"),
        ("python: gone", "cannot be loaded"),
        ("python: {name: short, args: {wrods: 1}}", "does not take these `args`"),
        ("function: a", "not a subclass"),
        ("half: {}", "lacks consult"),
    ],
)
def test_what_cannot_be_called_is_refused_at_load(source, cause):
    assert cause in refusal_of(source)
