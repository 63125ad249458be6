"""The real Sentry SDK, against a loopback server."""

import logging
import re

import orjson
import pytest
import sentry_sdk
from aiohttp import web
from sentry_sdk.envelope import Envelope

from monitor.alerts.settings import AlertSettings
from monitor.alerts.vitals import Vitals
from monitor.config import secrets
from monitor.config.schedule import Schedule
from tests.alerts.samples import until

log = logging.getLogger("monitor.daemon")


class Rig:
    def __init__(self, server):
        self.now = 6000.0
        self.server = server
        self.dsn = server.url.replace("//", "//public@") + "/42"
        self.vitals = Vitals(lambda: self.now)

    async def configure(self, **settings):
        await self.vitals.configure(AlertSettings.model_validate(settings))

    def run(self, schedule="5m", suite="address", timezone="UTC", takes=0, ok=True):
        run = self.vitals.run_started("support", suite, Schedule(schedule), timezone, 90)
        self.now += takes
        self.vitals.run_finished(run, ok=ok)

    async def items(self):
        await self.vitals.aclose(30)
        envelopes = [Envelope.deserialize(seen.body) for seen in self.server.requests]
        return [orjson.loads(item.get_bytes()) for each in envelopes for item in each.items]


@pytest.fixture
async def rig(server):
    rig = Rig(server)
    yield rig
    await rig.vitals.aclose()


def crash(headers, reply):
    try:
        try:
            {}[reply]
        except KeyError as error:
            error.add_note(reply)
            raise ExceptionGroup(reply, [ValueError(headers, "PLANTED-in-source")]) from error
    except Exception:
        log.exception("the run of %s crashed", reply, extra={"headers": headers})


async def test_a_crash_says_where_it_happened_and_holds_nothing_planted(rig, monkeypatch):
    monkeypatch.setattr("sys.argv", ["botcanary", "PLANTED-argument"])
    secrets.register("PLANTED-known-secret")
    await rig.configure(sentry={"dsn": rig.dsn, "environment": "staging"})
    log.warning("GET https://bot.example.com/?token=PLANTED-breadcrumb")

    with sentry_sdk.isolation_scope() as scope:
        scope.set_extra("set by a plug-in", "PLANTED-scope")
        crash({"x-api-key": "PLANTED-header"}, "PLANTED-reply")
    log.error("with PLANTED-known-secret", exc_info=OSError("PLANTED-message"))
    logging.getLogger("asyncio").error("in callback f('PLANTED-argument')", exc_info=OSError())

    first, *others = await rig.items()
    assert len(others) == 2
    assert not any(b"PLANTED" in seen.body for seen in rig.server.requests)
    chain = first["exception"]["values"]
    assert {each["type"] for each in chain} >= {"ExceptionGroup", "ValueError"}
    assert chain[-1]["stacktrace"]["frames"][-1]["function"] == "crash"
    assert chain[-1]["value"] == "the run of %s crashed"
    assert first["environment"] == "staging"


async def test_the_sdk_hooks_into_no_other_library(rig):
    await rig.configure(sentry=rig.dsn)
    log.error("an error without an exception is no crash")
    log.warning("nor is a warning", exc_info=OSError())

    assert not sentry_sdk.get_client().is_active()
    assert await rig.items() == []


async def test_a_crash_loop_is_reported_once_in_ten_minutes(rig):
    await rig.configure(sentry=rig.dsn)
    for _ in range(11):
        crash({}, "again")
        rig.now += 60

    assert len(await rig.items()) == 2


async def test_a_run_checks_in_and_out_under_one_id_with_its_time_zone(rig):
    await rig.configure(sentry=rig.dsn)

    rig.run("*/5 8-18 * * 1-5", timezone="Europe/Berlin", takes=7)

    begun, ended = await rig.items()
    assert (begun["status"], ended["status"], ended["duration"]) == ("in_progress", "ok", 7)
    assert begun["check_in_id"] == ended["check_in_id"]
    assert begun["monitor_config"] == {
        "schedule": {"type": "crontab", "value": "*/5 8-18 * * 1-5"},
        "timezone": "Europe/Berlin",
        "checkin_margin": 5,
        "max_runtime": 3,
    }


async def test_a_suite_that_runs_every_second_checks_in_once_a_minute(rig):
    await rig.configure(sentry=rig.dsn)
    for _ in range(120):
        rig.run("1s", takes=1, ok=False)

    items = await rig.items()
    assert [each["status"] for each in items] == ["in_progress", "error"] * 2
    assert items[0]["monitor_config"]["schedule"] == {
        "type": "interval",
        "value": 1,
        "unit": "minute",
    }


async def test_similar_names_get_different_slugs_that_sentry_leaves_alone(rig):
    await rig.configure(sentry=rig.dsn)
    names = ["x" * 60 + "a", "x" * 60 + "b", "a b", "a-b", "住所"]
    for name in names:
        rig.run(suite=name)

    slugs = {each["monitor_slug"] for each in await rig.items()}
    assert len(slugs) == len(names)
    assert all(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", s) and len(s) <= 50 for s in slugs)


@pytest.mark.parametrize("check_ins_only", [True, False])
async def test_a_reload_can_turn_check_ins_or_all_of_sentry_off(rig, check_ins_only):
    await rig.configure(sentry=rig.dsn)
    await rig.configure(sentry={"dsn": rig.dsn, "check_ins": False} if check_ins_only else None)

    rig.run()
    crash({}, "")

    assert len(await rig.items()) == check_ins_only


async def test_the_heartbeat_follows_good_runs_and_at_most_once_a_minute(rig):
    await rig.configure(heartbeat=f"{rig.server.url}/ping")
    for takes, ok, beats in [(0, False, 0), (0, True, 1), (10, True, 1), (50, True, 2)]:
        rig.run(takes=takes, ok=ok)
        await rig.vitals.aclose(30)
        assert [seen.path for seen in rig.server.requests] == ["/ping"] * beats


async def test_a_refused_heartbeat_is_logged(rig, caplog):
    rig.server.handler = lambda seen: web.Response(status=404)
    await rig.configure(heartbeat=rig.server.url)

    rig.run()

    await until(lambda: caplog.text)
    assert "the heartbeat was not accepted: HTTP 404" in caplog.text
