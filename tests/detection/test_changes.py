from random import Random

import orjson
import pytest

from monitor.detection import detector, standing
from monitor.records.incidents import ChangeEvent, ChangeKind
from monitor.records.plays import Exchange, Reply, ToolCall, TurnResult
from tests.benchmarks.detection.world import DAY, HOUR, World, suite_of
from tests.detection.scenes import FIRST


def talking(cases=1, suites=1):
    world = World([suite_of(cases, name="suite" + "-" * i) for i in range(suites)])
    decide = world.bot.play

    def play(each):
        decide(each)
        each.turns = [TurnResult([Exchange("hello", world.reply(each))])]

    world.bot.play = play
    return world


def run(world, runs, reply):
    world.reply = reply if callable(reply) else lambda play: reply
    world.run(runs * 300)


def summaries(world):
    return [change.summary for change in world.changes]


@pytest.mark.parametrize("kind", ["model", "fingerprint", "version"])
@pytest.mark.parametrize(("cases", "suites", "runs"), [(1, 1, 3), (3, 1, 1), (2, 5, 3)])
def test_each_swap_is_one_event_and_pages_nobody(kind, cases, suites, runs):
    world = talking(cases, suites)
    for value in "ABAB":
        run(world, runs + 2 * (value == "A"), Reply(**{kind: value}))
    assert summaries(world) == [f"{kind} changed from {a} to {b}" for a, b in ("AB", "BA", "AB")]
    assert not world.notices


@pytest.mark.parametrize("weights", [(1, 1, 1), (9, 1, 0)])
def test_a_rotation_is_no_change_until_a_new_model_appears(weights):
    world, random = talking(10), Random(1)
    run(world, 100, lambda play: Reply(model=random.choices("ABC", weights)[0]))
    assert not world.changes
    run(world, 5, lambda play: Reply(model=random.choice("ABD")))
    assert summaries(world) == ["model D appeared for the first time"]


def test_a_rare_model_that_came_first_is_not_taken_for_the_usual_one():
    world = talking()
    for _ in range(40):
        run(world, 1, Reply(model="rare"))
        run(world, 9, Reply(model="usual"))
    run(world, 40, Reply(model="usual"))
    assert not world.changes


def test_a_gradual_rollout_is_one_event():
    world = talking(6)
    for moved in (0, 2, 4, 6):
        run(world, 4, lambda play, moved=moved: Reply(model="AB"[int(play.case[-1]) < moved]))
    assert summaries(world) == ["model changed from A to B"]


def test_a_model_for_each_case_is_no_change():
    world = talking(6)
    run(world, 20, lambda play: Reply(model=play.case))
    assert not world.changes


def test_an_alert_carries_the_changes_near_its_onset_only():
    world = talking()
    run(world, 5, Reply(model="A", version="1"))
    run(world, 50, Reply(model="A", version="2"))
    detector.note_change(
        world.bot_state, ChangeEvent("bot", ChangeKind.MARK, world.now - 240, "v7")
    )
    world.bot.rates[FIRST] = 0
    run(world, 1, Reply(model="B", version="2"))
    assert [change.summary for change in world.pages[0].changes] == [
        "v7",
        "model changed from A to B",
    ]
    assert standing.current_model(world.bot_state) == "B"


@pytest.mark.parametrize(
    ("before", "after", "summary"),
    [
        ({"slots": {"zip": "1"}}, {"slots": {"zip": 1}}, "$.slots.zip is a number, no longer text"),
        ({"slots": {"zip": "1"}}, {"data": {}}, "$.slots is gone"),
        ([{"a": 1, "b": 1}], [{"a": 1}], "$[].b is gone"),
        ({"jo@example.com": {"age": 1}}, {"jo@example.com": {}}, "$.*.age is gone"),
        ({"Mueller": {"age": 1}}, {"Mueller": {}}, "$.*.age is gone"),
        ({"ann": {"age": 1}, "bo": {"age": 2}}, {"ann": {}, "bo": {}}, "$.*.age is gone"),
        ({"a": 1}, {"a": 1.5, "added": 2}, None),
        ({"a": {"b": 1}, "c": [1]}, {"a": None, "c": []}, None),
        ({"a": 1, "AC-104233": 1}, {"a": 1}, None),
    ],
)
def test_a_field_that_is_gone_or_retyped_is_named_but_data_is_not(before, after, summary):
    world = talking(3)
    for value in (before, after):
        run(world, 5, Reply(raw=value, tool_calls=[ToolCall("find", result=value)]))
    expected = [f"in the response, {summary}", f"in the result of find, {summary}"]
    assert summaries(world) == (expected if summary else [])


def test_an_optional_field_is_no_change():
    world = talking()
    for runs in (10, 1, 1, 10):
        world.present = not getattr(world, "present", False)
        run(world, runs, Reply(raw={"a": 1, "hint": "x"} if world.present else {"a": 1}))
    assert not world.changes


def test_other_tools_are_a_change_of_that_case():
    world = talking()
    run(world, 5, Reply(tool_calls=[ToolCall("find"), ToolCall("update")]))
    run(world, 5, Reply(tool_calls=[ToolCall("find")]))
    (change,) = world.changes
    assert (change.summary, change.case) == (
        "tools called changed from find, update to find",
        "case-0",
    )


def test_lasting_shifts_of_latency_and_length_are_changes_and_noise_is_not():
    world, random = talking(5), Random(1)

    def replies(factor):
        return lambda play: Reply(
            "x" * round(200 / factor * random.lognormvariate(0, 0.4)),
            latency=factor * random.lognormvariate(0, 0.4),
        )

    run(world, 100, replies(1))
    run(world, 1, replies(4))
    run(world, 10, replies(1))
    assert not world.changes
    run(world, 30, replies(4))
    assert [summary.split()[-1] for summary in summaries(world)] == ["slower", "shorter"]


def test_the_state_stays_small_whatever_the_bot_sends():
    world, random = talking(), Random(1)

    def word():
        return "".join(random.choices("abcdefgh", k=20))

    def noise(play):
        raw = {word(): {word(): [1] for _ in range(5)} for _ in range(30)}
        calls = [ToolCall(word(), result=raw) for _ in range(8)]
        return Reply(word(), model="\ud800\x00" + word() * 500, tool_calls=calls, raw=raw)

    world.reply = noise
    world.run(DAY / 4 + HOUR)
    assert len(orjson.dumps([world.bot_state, world.states])) < 40_000
    assert not world.changes
