import pytest
from aiohttp import web

from monitor.records.outcomes import Reason
from tests.support.stage import staged

SAVED = "{http: {backend: shop, response: {$.zip: 01067}, within: 0}}"


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


async def test_the_back_end_is_asked_until_it_confirms(stage):
    answers = iter([web.Response(status=503), {"zip": "10115"}, {"zip": "01067"}])
    stage.shop = lambda _: next(answers)
    check = "http: {backend: shop, path: '/c/{{ id }}', response: {$.zip: 01067}, every: 50ms"
    check += ", within: 1m}"
    play = await stage.play_case(f"vars: {{id: 7}}, turns: [{{user: a, conditions: {{{check}}}}}]")
    assert (play.reason, stage.shop_calls) == (Reason.OK, ["GET /shop/c/7"] * 3)


@pytest.mark.parametrize(
    ("check", "answer", "reason"),
    [
        (SAVED, lambda: {"zip": "10115"}, Reason.CONDITION),
        (SAVED, lambda: web.Response(status=404), Reason.CONDITION),
        (SAVED, lambda: web.Response(status=401), Reason.BACKEND),
        (SAVED, lambda: web.Response(text="<html>"), Reason.BACKEND),
        (f"{{not: {SAVED}}}", lambda: web.Response(status=500), Reason.BACKEND),
        (f"{{not: {SAVED}}}", lambda: {"zip": "10115"}, Reason.OK),
        ("{http: {backend: shop, status: 404}}", lambda: web.Response(status=404), Reason.OK),
        ("{http: {backend: shop, status: 404, within: 0}}", dict, Reason.CONDITION),
    ],
)
async def test_only_an_answer_about_the_thing_itself_decides(stage, check, answer, reason):
    stage.shop = lambda _: answer()
    assert (await stage.play_case(f"turns: [{{user: a, conditions: {check}}}]")).reason is reason
