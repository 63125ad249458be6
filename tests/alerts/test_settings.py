import subprocess
import sys

import pytest

from tests.alerts.samples import receivers
from tests.support.projects import http_bot, problems_of, write_project

SUITE = "cases: [{name: hi, turns: [{user: hi, conditions: [{contains: hello}]}]}]"


def project(folder, sections):
    return write_project(folder, http_bot("http://127.0.0.1/chat") + sections, hello=SUITE)


def test_a_default_name_depends_only_on_unnamed_receivers_of_the_same_type():
    slack, hook = ({"type": kind, "url": "http://127.0.0.1/"} for kind in ("slack", "webhook"))

    named = receivers(hook | {"name": "ops"}, slack, hook, hook, hook | {"name": "webhook-2"})

    assert [r.name for r in named] == ["ops", "slack", "webhook", "webhook-3", "webhook-2"]


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("alerts: [{type: slak}]", "did you mean `slack`?"),
        ("alerts: [{url: 'http://a'}]", "needs a `type`"),
        ("alerts: [{type: pagerduty}]", "`routing_key` is missing"),
        ("alerts: [{type: webhook, url: example.com}]", "starts with http://"),
        ("alerts: [{type: slack, url: 'http://a', only: {kind: outtage}}]", "'outage'"),
        ("alerts: [{type: slack, url: 'http://a', headers: {a: '{{ b }}'}}]", "no variables"),
        ("alerts: [{type: alertmanager, url: 'http://a', expires_after: 1m}]", "at least twice"),
        ("alerts: [{type: apprise, url: 'pigeon://roof'}]", "Apprise does not know"),
        (
            "alerts: [{type: slack, url: 'http://a', name: x}, "
            "{type: webhook, url: 'http://a', name: x}]",
            "another receiver is called `x` too",
        ),
        ("sentry: https://sentry.example.com/1", "not a Sentry DSN"),
        ("sentry: ${NO_SUCH_DSN}", "`NO_SUCH_DSN` is not set"),
        ("heartbeat: hc-ping.example/1", "starts with http://"),
        ("maintenance: {reason: x, start: 2027-03-01}", "a window needs"),
        ("maintenance: {reason: x, start: 01/03/2027, duration: 1h}", "is not a time"),
        ("maintenance: {reason: x, start: 2027-03-02, end: 2027-03-01}", "not after `start`"),
        ("maintenance: {reason: x, cron: 5m, duration: 1h}", "five fields"),
    ],
)
def test_a_faulty_setting_is_named_with_its_line(tmp_path, written, problem):
    [found] = problems_of(project(tmp_path, written))

    assert found.startswith("monitor.yaml:3:")
    assert problem in found


def test_loading_imports_no_heavy_library(tmp_path):
    dsn = "https://key@sentry.example.com/1"
    path = project(tmp_path, f"sentry: {dsn}\nalerts: [{{type: sentry, dsn: '{dsn}'}}]")
    code = (
        "import sys, pathlib; from monitor.project.loader import load_project;"
        "load_project(pathlib.Path(sys.argv[1])); print({'sentry_sdk', 'apprise'} & {*sys.modules})"
    )

    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "set()\n"
