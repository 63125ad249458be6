import asyncio
import logging
import threading

import pytest

from monitor.web.manual_runs import MOST_WAITING
from tests.support.processes import eventually
from tests.support.watching import suite


async def result_of(site, **order):
    started = await site.api("/runs", {"suite": "s", **order}, 202)
    return await site.api(f"/runs/{started['id']}?wait=60")


@pytest.fixture
def held_bot(world, visit):
    """The bot answers only once the event is set."""
    go = threading.Event()

    async def waiting(seen):
        await eventually(go.is_set)
        return world.bot(seen)

    world.bot.server.handler = waiting
    yield go
    go.set()


async def test_a_pipeline_starts_a_suite_and_waits_for_its_result(world, visit):
    site = await visit()
    assert (await result_of(site))["outcome"] == "pass"
    world.bot.broken = {"b"}
    result = await result_of(site)
    assert (result["state"], result["outcome"]) == ("finished", "fail")
    assert [(c["case"], c["outcome"]) for c in result["cases"]] == [("b", "fail"), ("a", "pass")]
    play = await site.api(f"/plays/{result['cases'][0]['play']}")
    assert play["turns"][0]["verdicts"][0]["held"] is False
    assert (await result_of(site, case="a"))["outcome"] == "pass"
    world.bot.status = 429
    assert (await result_of(site))["outcome"] == "inconclusive"
    assert [run["kind"] for run in (await site.api("/suites/support/s"))["runs"]] == ["manual"] * 4


async def test_any_replica_tells_how_a_run_stands(visit, held_bot, storage):
    first, second = [await visit(f"storage: '{storage}'") for _ in range(2)]
    path = f"/runs/{(await first.api('/runs', {'suite': 's'}, 202))['id']}"
    under_way = await second.api(path)
    assert (under_way["state"], under_way["outcome"]) == ("running", None)
    assert "The result will appear here" in await second.text(path)
    waiting = asyncio.create_task(second.api(f"{path}?wait=60"))
    held_bot.set()
    assert (await waiting)["outcome"] == "pass"


async def test_a_run_whose_daemon_stops_is_lost_and_does_not_pass(visit, held_bot):
    first, second = await visit(), await visit()
    path = f"/runs/{(await first.api('/runs', {'suite': 's'}, 202))['id']}"
    await first.client.close()
    result = await second.api(f"{path}?wait=60")
    assert (result["state"], result["outcome"]) == ("lost", "inconclusive")
    assert "Run it again" in await second.text(path)


async def test_only_a_few_runs_may_wait(visit, held_bot):
    site = await visit()
    for _ in range(MOST_WAITING):
        await site.api("/runs", {"suite": "s"}, 202)
    await site.api("/runs", {"suite": "s"}, 429)


async def test_cases_with_side_effects_are_asked_about_first(world, visit):
    site = await visit(s=suite("a", ("pays", "side_effects: true")))
    assert (await site.api("/runs", {"suite": "s"}, 409))["cases"] == ["pays"]
    assert "each time they are played: pays" in await site.text("/runs", {"suite": "s"})
    assert world.bot.heard == []
    await result_of(site, side_effects="skip")
    assert world.bot.heard == ["a"]
    await result_of(site, side_effects="play", case="pays")
    assert world.bot.heard == ["a", "pays"]


async def test_a_pause_holds_for_run_now_too(world, visit):
    site = await visit()
    pause = await site.api("/pause", {"case": "b", "for": "1h", "reason": "its customer is gone"})
    assert (await site.api("/runs", {"suite": "s"}, 202))["left_out"] == ["b"]
    assert "paused" in (await site.api("/runs", {"suite": "s", "case": "b"}, 409))["error"]
    await site.api("/resume", {"id": pause["id"]})
    assert len((await result_of(site))["cases"]) == 2


async def test_actions_take_effect_and_are_logged(world, visit, caplog):
    caplog.set_level(logging.INFO)
    site = await visit(s=suite("a", ("leak", "critical: true")))
    await site.api("/mark", {"note": "release 7"})
    world.bot.broken = {"leak"}
    await world.run()
    world.now += 5
    (incident,) = (await site.api("/status"))["incidents"]
    path = f"/incidents/{incident['id']}"
    assert (await site.api(path))["changes"][0]["summary"] == "release 7"

    form = {"incident": incident["id"], "back": path}
    text = await site.text("/silence", form | {"for": "1h", "reason": "on it"})
    assert "silenced, ends in 1h" in text
    text = await site.text("/accept", form | {"reason": "a test address"})
    assert "was accepted as normal" in text
    assert "a test address by operator at 127.0.0.1" in text
    deeds = [r.message.split()[3] for r in caplog.records if r.message.startswith("operator at")]
    assert deeds == ["noted", "began", "accepted"]


@pytest.mark.parametrize(
    ("path", "order", "why"),
    [
        ("/runs", {"suite": "t"}, "unknown suite `t`"),
        ("/runs", {"suite": "s", "cases": "a"}, "did you mean `case`"),
        ("/runs", [], "keys with values"),
        ("/silence", {"for": "1h"}, "give a reason"),
        ("/silence", {"for": "soon", "reason": "r"}, "not a duration"),
        ("/silence", {"for": 1e300, "reason": "r"}, "for: "),
        ("/silence", {"for": "1h", "reason": "r", "case": "z"}, "unknown case `z`"),
        ("/pause", {"for": "1h", "reason": "r", "incident": "i"}, "not `incident`"),
        ("/resume", {"id": []}, "name what to end"),
        ("/accept", {"reason": "r"}, "name what to accept"),
    ],
)
async def test_a_faulty_order_is_explained(world, visit, path, order, why):
    site = await visit()
    assert why in (await site.api(path, order, 400))["error"]
    assert not world.overview.muting.controls


async def test_a_body_that_is_not_json(visit):
    assert "not JSON" in await (await visit()).html("/api/runs", {"suite": "s"}, 400)


@pytest.mark.parametrize("scope", [{"incident": None}, {"suite": []}, {"bot": []}, {"case": []}])
async def test_an_empty_name_does_not_silence_everything(visit, scope):
    site = await visit()
    refusal = await site.api("/silence", {"for": "1h", "reason": "deploy", **scope}, 400)

    assert "is empty" in refusal["error"]
    assert (await site.api("/status"))["controls"] == []
