import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web

from monitor.records.outcomes import Outcome, Reason
from tests.support.stage import one_case, staged


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


async def never(_):
    await asyncio.Event().wait()


async def test_messages_reach_the_bot_as_typed(stage):
    (play,) = await stage.play(r"""
        cases:
          - name: c
            turns:
              - user: yes
              - user: 01067
                conditions: [{equals: 01067}]
              - user: Refund $50 to $NAME ${HOME}
              - user: "a \"quote\", a \\ and a\nnewline"
    """)
    assert play.outcome is Outcome.PASS
    assert stage.said == [
        "yes",
        "01067",
        "Refund $50 to $NAME ${HOME}",
        'a "quote", a \\ and a\nnewline',
    ]


async def test_all_conditions_of_a_turn_are_evaluated_and_a_failure_ends_the_play(stage):
    play = await stage.play_case(
        "turns: [{user: a, conditions: [{equals: x}, {equals: a}, {equals: y}]}, {user: b}]"
    )
    assert (play.reason, play.detail) == (Reason.CONDITION, "turn 1: expected equals: x")
    assert [verdict.held for verdict in play.turns[0].verdicts] == [False, True, False]
    assert stage.said == ["a"]


async def test_a_suites_conditions_apply_to_every_turn(stage):
    suite = "conditions: {not: {contains: Traceback}}\n" + one_case(
        "turns: [{user: a}, {user: traceback}]"
    )
    (play,) = await stage.play(suite)
    assert play.detail == "turn 2: expected not: {contains: Traceback}"


async def test_each_play_has_its_own_session_and_cookies(stage):
    def remember(seen):
        response = web.json_response({"reply": seen.request.cookies.get("name", "stranger")})
        response.set_cookie("name", seen.json["message"])
        return response

    stage.bot = remember
    case = (
        "turns: [{user: Ada, conditions: {equals: stranger}}, {user: b, conditions: {equals: Ada}}]"
    )
    async with stage.runner(one_case(case), bot="concurrency: 1") as (runner, scripts):
        plays = await runner.play_all(scripts * 2)
    assert [play.outcome for play in plays] == [Outcome.PASS] * 2
    first, second = (play.session_id for play in plays)
    assert first != second
    assert [s.json["session_id"] for s in stage.server.requests] == [first, first, second, second]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda _: web.Response(status=503), Reason.HTTP_STATUS),
        (lambda _: {"answer": "hello"}, Reason.REPLY_SHAPE),
        (lambda _: {"reply": "goodbye"}, Reason.CONDITION),
        (lambda _: {"reply": "hello, something went wrong"}, Reason.BOT_ERROR),
    ],
)
async def test_each_way_to_go_wrong_has_its_reason(stage, answer, reason):
    stage.bot = answer
    case = "turns: [{user: hi, conditions: {contains: hello}}]"
    assert (await stage.play_case(case, bot="error_when: went wrong")).reason is reason


async def test_a_trickling_reply_times_out_and_the_next_case_is_played(stage):
    async def trickle(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.02)

    stage.bot = trickle
    suite = one_case("examples: [{n: 1}, {n: 2}], turns: [{user: hi}]")
    plays = await stage.play(suite, bot="timeout: 100ms, concurrency: 1")
    assert [play.reason for play in plays] == [Reason.TIMEOUT] * 2


async def test_a_captured_value_is_sent_on_and_never_rendered(stage):
    stage.bot = lambda _: {
        "reply": "ref AC-12",
        "note": "{{ 7*7 }} ${HOME}",
        "slots": {"a": {"b": 5}},
    }
    play = await stage.play_case(r"""
        turns: [{user: hi, capture: {ref: 'AC-(\d+)', note: $.note, b: {data: a.b}}},
                {user: '{{ ref }} {{ note }} {{ b }}', conditions: {equals: '{{ ref }}'}}]
    """)
    assert stage.said[1] == "12 {{ 7*7 }} ${HOME} 5"
    assert play.detail == 'turn 2: expected equals: "{{ ref }}"'  # nothing that the bot said


async def test_a_capture_that_finds_nothing_fails_although_an_earlier_one_did(stage):
    play = await stage.play_case(
        r"turns: [{user: id 1, capture: {id: '\d'}}, {user: none, capture: {id: '\d'}}]"
    )
    assert play.detail == r"turn 2: expected capture: {id: \d}"


async def test_variables_come_from_the_nearest_place(stage):
    suite = """
        timezone: Pacific/Kiritimati
        vars: {b: suite, c: suite, d: suite, mail: 't+{{ unique }}'}
        cases:
          - name: c
            vars: {c: case, d: case}
            examples: [{d: row}]
            turns: [{user: '{{ a }} {{ b }} {{ c }} {{ d }} {{ mail }} {{ today }}'}]
    """
    (play,) = await stage.play(suite, config="vars: {a: top, b: top}")
    *values, today = stage.said[0].split()
    assert values == ["top", "suite", "case", "row", f"t+{play.id[:10]}"]
    assert today == f"{datetime.fromtimestamp(play.started_at, ZoneInfo('Pacific/Kiritimati')):%F}"


async def test_one_of_varies_its_wording(stage):
    async with stage.runner(one_case("turns: [{user: {one_of: [a, b]}}]")) as (runner, scripts):
        await runner.play_all(scripts * 40)
    assert set(stage.said) == {"a", "b"}


@pytest.mark.parametrize(("title", "outcome", "said"), [("YES", "pass", 2), ("Maybe", "fail", 1)])
async def test_only_a_button_that_was_offered_can_be_pressed(stage, title, outcome, said):
    stage.bot = lambda _: {"reply": "Sure?", "buttons": ["Yes", "No"]}
    play = await stage.play_case(f"turns: [{{user: hi}}, {{user: {{press: {title}}}}}]")
    assert (play.outcome, stage.said) == (outcome, ["hi", "Yes"][:said])


async def test_a_replay_sends_the_same_words_with_this_sessions_captures(stage):
    stage.bot = lambda seen: {"reply": f"ticket {len(stage.said)}"}
    suite = one_case(r"""
        turns: [{user: {one_of: ['a {{ unique }}', b, c, d]}, capture: {n: '\d+'}},
                {user: {one_of: ['close ticket {{ n }}', 'forget number {{ n }}']}}]
    """)
    async with stage.runner(suite) as (runner, (script,)):
        first = await runner.play(script)
        again = await runner.play(script, replaying=first)
    assert stage.said[2:] == [stage.said[0], stage.said[1].replace("1", "3")]
    assert again.session_id != first.session_id


@pytest.mark.parametrize(("keys", "most"), [("", 2), ("lock: '{{ customer }}',", 1)])
async def test_concurrency_and_locks_hold_over_all_runs(stage, keys, most):
    active, seen_at_once, enough = set(), [], asyncio.Event()

    async def bot(seen):
        active.add(seen.json["session_id"])
        seen_at_once.append(len(active))
        if len(active) == most:
            enough.set()
        await enough.wait()
        await asyncio.sleep(0.005)
        if seen.json["message"] == "bye":
            active.remove(seen.json["session_id"])
        return {"reply": "ok"}

    stage.bot = bot
    suite = one_case(f"{keys} vars: {{customer: C-1}}, turns: [{{user: hi}}, {{user: bye}}]")
    async with stage.runner(suite, bot="concurrency: 2") as (runner, scripts):
        await asyncio.gather(runner.play_all(scripts * 3), runner.play_all(scripts * 3))
    assert (max(seen_at_once), len(seen_at_once)) == (most, 12)


async def test_a_deadline_keeps_what_was_played_and_leaves_the_rest_inconclusive(
    stage, monkeypatch
):
    loop, deadlines, timeout = asyncio.get_running_loop(), [], asyncio.timeout

    def noted(seconds):
        deadlines.append(timeout(seconds))
        return deadlines[-1]

    def bot(seen):
        if seen.json["message"] == "2":
            loop.call_soon_threadsafe(deadlines[0].reschedule, 0)  # the run's deadline passes now
            return never(seen)
        return {"reply": "ok"}

    stage.bot, stage.shop = bot, lambda _: web.Response(status=500)
    monkeypatch.setattr(asyncio, "timeout", noted)
    suite = one_case(
        "examples: [{n: 1}, {n: 2}, {n: 3}], turns: [{user: '{{ n }}'}], teardown: {backend: shop}"
    )
    async with stage.runner(suite, bot="concurrency: 1") as (runner, scripts):
        played, cut, unplayed = await runner.play_all(scripts, deadline=600)
    assert [p.reason for p in (played, cut, unplayed)] == [
        Reason.OK,
        Reason.DEADLINE,
        Reason.DEADLINE,
    ]
    assert [exchange.user for exchange in cut.exchanges()] == ["2"]
    assert "HTTP 500" in cut.teardown_error
    assert (unplayed.turns, len(stage.shop_calls)) == ([], 2)
