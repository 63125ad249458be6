import asyncio

import pytest
from aiohttp import web

from monitor.records.outcomes import Reason
from monitor.runner.coordination import Coordination
from tests.support.processes import eventually
from tests.support.stage import one_case, staged

CLAIM = """
    turns: [{user: claim, capture: {id: $.id, said: $.reply}, conditions: {contains: filed}}],
    teardown: [{backend: shop, method: DELETE, path: '/claims/{{ id }}'},
               {backend: shop, path: /end}]
"""


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


async def test_setup_hands_values_to_the_conversation(stage):
    stage.shop = lambda _: {"order": 7}
    await stage.play_case("""
        setup: {backend: shop, path: /orders, body: {n: 1}, capture: {order: $.order}},
        turns: [{user: 'order {{ order }}'}]
    """)
    assert (stage.shop_calls, stage.said) == (["POST /shop/orders"], ["order 7"])


@pytest.mark.parametrize("answer", [lambda _: web.Response(status=500), lambda _: {"other": 1}])
async def test_a_failed_setup_is_inconclusive_and_still_torn_down(stage, answer):
    stage.shop = answer
    play = await stage.play_case("""
        setup: {backend: shop, path: /up, capture: {order: $.order}}, turns: [{user: hi}],
        teardown: {backend: shop, path: /down}
    """)
    assert (play.reason, stage.said) == (Reason.SETUP, [])
    assert stage.shop_calls == ["GET /shop/up", "GET /shop/down"]


@pytest.mark.parametrize(
    ("text", "outcome"), [("filed", "pass"), ("no", "fail"), ("oops", "error")]
)
async def test_teardown_has_its_values_after_any_outcome(stage, text, outcome):
    stage.bot = lambda _: {"reply": text, "id": 7}
    play = await stage.play_case(CLAIM, bot="error_when: oops")
    assert (play.outcome, play.teardown_error) == (outcome, None)
    assert stage.shop_calls == ["DELETE /shop/claims/7", "GET /shop/end"]


@pytest.mark.parametrize("value", [None, "", " ", ".", ".."])
async def test_a_request_without_its_value_is_reported_and_never_sent(stage, value):
    stage.bot = lambda _: {"reply": "filed", "id": value}
    play = await stage.play_case(CLAIM)
    assert stage.shop_calls == ["GET /shop/end"]
    assert play.teardown_error.startswith("teardown request 1")


async def test_a_captured_value_cannot_change_the_structure_of_a_url(stage):
    stage.bot = lambda _: {"reply": "filed", "id": "../all?x=1#y"}
    await stage.play_case(CLAIM)
    assert stage.shop_calls[0] == "DELETE /shop/claims/..%2Fall%3Fx%3D1%23y"


async def test_a_failed_teardown_is_reported_beside_the_outcome(stage):
    stage.bot, stage.shop = (
        lambda _: {"reply": "filed", "id": 7},
        lambda _: web.Response(status=500),
    )
    play = await stage.play_case(CLAIM)
    assert play.reason is Reason.OK
    assert play.teardown_error.count("HTTP 500") == 2


@pytest.mark.parametrize("during", ["turn", "teardown"])
async def test_cancelling_a_play_lets_its_teardown_finish(stage, during):
    cancelled = False

    async def hold(answer):
        await eventually(lambda: cancelled)
        return answer

    stage.bot = lambda _: hold({}) if during == "turn" else {"reply": "ok"}
    stage.shop = lambda _: hold({})
    steps = "[{backend: shop, path: /1}, {backend: shop, path: /2}]"
    async with stage.runner(one_case(f"turns: [{{user: a}}], teardown: {steps}")) as (
        runner,
        scripts,
    ):
        task = asyncio.create_task(runner.play(scripts[0]))
        await eventually(lambda: stage.said if during == "turn" else stage.shop_calls)
        cancelled = task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert stage.shop_calls == ["GET /shop/1", "GET /shop/2"]


async def test_an_owed_teardown_can_be_made_up_for(stage):
    class Noting(Coordination):
        async def owe_teardown(self, play_id, key, values):
            notes.append({**values, "captured": dict(values["captured"])})

        async def settle_teardown(self, play_id):
            notes.append("settled")

    notes = []
    stage.bot = lambda _: {"reply": "filed", "id": 7}
    async with stage.runner(one_case(CLAIM), Noting()) as (runner, (script,)):
        play = await runner.play(script)
        before, after, settled = notes
        assert (before["captured"], after["captured"], settled) == ({}, {"id": 7}, "settled")
        assert await runner.tear_down(script, play.id, after) is None
    assert stage.shop_calls == ["DELETE /shop/claims/7", "GET /shop/end"] * 2
