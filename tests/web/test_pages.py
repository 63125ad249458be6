import re

import pytest

from monitor.records.controls import ControlKind, Scope
from monitor.store import retention
from monitor.store.errors import StoreError
from monitor.watch import actions
from monitor.web.charts import Chart, Tally
from monitor.web.links import suite_path
from tests.support.watching import suite


def verdict(page):
    return re.search(r'class="verdict (\w+)', page)[1]


async def test_the_overview_is_green_only_while_every_suite_has_just_passed(world, visit):
    site = await visit()
    assert verdict(await site.html("/")) == "idle"
    assert "1 suite not fully played yet" in await site.text("/")

    await world.run()
    assert verdict(await site.html("/")) == "good"
    assert "2 of 2 passed" in await site.text("/")

    world.bot.status = 429
    await world.run(300)
    assert verdict(await site.html("/")) == "warn"
    assert "2 inconclusive usually 100%" in await site.text("/")

    world.bot.status = 200
    await world.run(300)
    world.now += 900
    page = await site.html("/")
    assert verdict(page) == "bad"
    assert "badge good" not in page
    assert 'class="chart dated"' in page
    assert "1 suite overdue" in await site.text("/suites/support/s")


async def test_a_paused_suite_is_not_green_and_can_be_resumed(world, visit):
    site = await visit()
    await world.run()
    pause = await world.do(actions.hold, ControlKind.PAUSE, Scope(), 60, reason="migration")
    assert verdict(await site.html("/")) == "idle"
    assert "Pause of everything: migration" in await site.text("/suites/support/s")
    assert verdict(await site.html("/resume", {"id": pause.id, "back": "/"})) == "good"


async def test_a_store_that_is_down_is_said_to_be(world, visit, monkeypatch):
    site = await visit()

    def down():
        raise StoreError("the disk is gone")

    monkeypatch.setattr(world.watch.store, "reading", down)
    assert "cannot tell how the bots are doing: the disk" in await site.text("/", status=503)
    assert "the disk is gone" in (await site.api("/status", status=503))["error"]


async def test_an_incident_tells_what_broke_since_when_and_what_changed(
    world, visit, break_case, storage
):
    runbook = "runbook: https://wiki.example/bot"
    site = await visit(f"storage: '{storage}'", s=suite("a", "b", head=runbook))
    incident = await break_case("b")
    path = f"/incidents/{incident.id}"
    assert world.notifications[0]["url"].endswith(path)

    text = await site.text(path)
    assert "support: s/b fell from 100% to 0% passing" in text
    assert "turn 1: expected contains: fine" in text
    assert re.search(r"Since when \d\d:\d\d:\d\d UTC \w+ ago", text)
    assert "model changed from model-a to model-b" in text
    assert "not sent yet firing to webhook" in text
    page = await site.html(path)
    assert re.search(r"<mark>fine \d+</mark>.*<mark>wrong \d+</mark>", page, re.DOTALL)
    assert 'href="https://wiki.example/bot"' in page
    for listing in "/", "/incidents", "/suites/support/s?span=30d":
        assert f'href="{path}"' in await site.html(listing)
    overview = await site.html("/")
    assert 'path class="pass"' in overview and 'path class="fail"' in overview

    world.bot.broken = set()
    await world.run(7200)
    text = await site.text(path)
    assert "s/b recovered after" in text
    assert "Silence" not in text


async def test_an_incident_shows_the_case_that_is_asked_for(visit, break_case):
    site = await visit()
    path = f"/incidents/{(await break_case('a', 'b')).id}"
    for case in "a", "b":
        assert f"Where {case} went wrong" in await site.text(f"{path}?suite=s&case={case}")


@pytest.mark.parametrize(
    ("status", "told"), [(503, "support is not answering properly"), (429, "cannot be checked")]
)
async def test_an_incident_without_a_good_play_or_any_reply(world, visit, status, told):
    site = await visit()
    world.bot.status = status
    await world.run(3600)
    text = await site.text(f"/incidents/{world.overview.incidents[0].id}")
    assert told in text
    assert str(status) in text
    assert "no good play to compare with" in text


async def test_pages_outlive_their_transcripts(world, visit, break_case):
    site = await visit("retention: {passes: 1s, failures: 1s}")
    incident = await break_case("b")
    await world.watch.store.write(retention.prune, world.watch.plan.settings.retention, world.now)
    assert "no longer stored" in await site.text(f"/incidents/{incident.id}")
    assert "was pass" in await site.text(f"/runs/{world.runs[0].id}?case=a", status=404)


async def test_the_grid_puts_trouble_first_and_leads_to_the_conversation(world, visit, break_case):
    site = await visit()
    await break_case("b")
    page = await site.html("/suites/support/s")
    assert re.findall(r'<th scope="row">(\w+)', page) == ["b", "a"]
    text = await site.text(re.search(r'<a class="fail" href="([^"]+)"', page)[1])
    assert re.search(r"failed contains: fine observed: wrong \d+", text)


async def test_a_flaky_case_is_marked(world, visit):
    site = await visit()
    for number in range(20):
        world.bot.broken = {"b"} if number % 5 == 4 else set()
        await world.run(0)
        world.now = world.watch.plan.suites["support", "s"].timetable.after(world.now) + 1
    world.bot.broken = set()
    await world.run(7200)
    assert re.findall(r"(\w) flaky", await site.text("/suites/support/s")) == ["b"]


async def test_the_grid_is_paged_in_both_directions_and_can_be_searched(world, visit):
    site = await visit(s=suite(*(f"c{n}" for n in range(60))), t=suite("a", schedule="1s"))
    await world.run(35)
    assert (await site.html("/suites/support/s?page=2")).count('scope="row"') == 10
    assert (await site.html("/suites/support/s?search=C5")).count('scope="row"') == 11
    older = re.search(r'href="([^"]+)">← Older runs', await site.html("/suites/support/t"))[1]
    assert 5 <= (await site.html(older)).count('<a class="pass"') <= 7


@pytest.mark.parametrize("name", ["a/b", "..", "50% ü?#&", "{x}"])
async def test_any_name_of_a_suite_has_a_page(world, visit, name):
    site = await visit(s=suite("a", head=f"name: '{name}'"))
    link = suite_path("support", name)
    assert f'href="{link}"' in await site.html("/")
    assert f"<h1>{name.replace('&', '&amp;')}</h1>" in await site.html(link)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/suites/support/none", 404),
        ("/incidents/none", 404),
        ("/plays/none", 404),
        ("/runs/none", 404),
        ("/chats/none", 404),
        ("/static/app.py", 404),
        ("/silence", 405),
        ("/?page=two", 400),
        ("/suites/support/s?before=nan", 400),
        ("/incidents?page=1e300", 200),
        ("/suites/support/s?search=%ff%00&span=never&path=x&before=1e300", 200),
    ],
)
async def test_odd_addresses(visit, path, status):
    await (await visit()).html(path, status=status)


def test_one_failure_among_thousands_is_drawn():
    chart = Chart(0, 60, 48, {3: Tally(passed=9999, failed=1, inconclusive=0)}, [])
    assert chart.outlines() == {"pass": "M3.1 100h.8V4h-.8z", "fail": "M3.1 4h.8V0h-.8z"}
