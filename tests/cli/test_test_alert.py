import signal
import subprocess
import sys

import pytest
from aiohttp import web

from tests.support.projects import botcanary, http_bot, write_project
from tests.support.servers import serving


@pytest.fixture
def server():
    with serving(lambda seen: {}) as running:
        yield running


@pytest.fixture
def config(tmp_path, server):
    alerts = f"""alerts:
      - {{type: webhook, url: '{server.url}/hook/T0KEN-in-the-path', only: {{kind: outage}}}}
      - {{type: pagerduty, url: '{server.url}', routing_key: R0UTING-KEY}}
    """
    return write_project(tmp_path, http_bot(server.url) + alerts)


def actions(server):
    return [seen.json["event_action"] for seen in server.requests if seen.path == "/v2/enqueue"]


def test_every_receiver_is_tried_and_no_page_stays_open(config, server):
    result = botcanary("test-alert", "-c", config)

    assert result.exit_code == 0
    assert sorted(result.stdout.splitlines()) == [
        "ok     pagerduty: accepted the alert and its resolution",
        "ok     webhook: accepted the alert and its resolution",
    ]
    assert actions(server) == ["trigger", "resolve"]


def test_a_failure_is_shown_without_its_secret_and_exits_1(config, server):
    server.handler = lambda seen: web.Response(
        status=404 if "hook" in seen.path else 202, text=seen.path
    )

    result = botcanary("test-alert", "-c", config)

    assert result.exit_code == 1
    assert "FAILED webhook: HTTP 404 Not Found: [secret]\n" in result.stdout
    assert "ok     pagerduty" in result.stdout


@pytest.mark.parametrize(("refusals", "code"), [(2, 0), (3, 1)])
def test_a_refused_resolution_is_retried_and_then_reported(config, server, refusals, code):
    statuses = [202, *[429] * refusals, 202]
    server.handler = lambda seen: web.Response(status=statuses.pop(0), headers={"Retry-After": "0"})

    result = botcanary("test-alert", "pagerduty", "-c", config)

    assert result.exit_code == code
    assert ("close it by hand" in result.stdout) == bool(code)


@pytest.mark.slow
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_resolves_a_held_alert(config, server, interruption):
    command = [sys.executable, "-m", "monitor", "test-alert", "pagerduty", "--hold", "1m"]
    with subprocess.Popen([*command, "-c", config], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("firing pagerduty")
        process.send_signal(interruption)
        process.communicate()

    assert actions(server) == ["trigger", "resolve"]


def test_an_unknown_name_or_no_receiver_exits_2(config, tmp_path):
    misspelt = botcanary("test-alert", "webhok", "-c", config)
    nobody = botcanary("test-alert", "-c", write_project(tmp_path, http_bot("http://127.0.0.1")))

    assert (misspelt.exit_code, nobody.exit_code) == (2, 2)
    assert "did you mean `webhook`?" in misspelt.stderr
    assert "has no `alerts`" in nobody.stderr
