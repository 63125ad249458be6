import re
from pathlib import Path

import pytest

from monitor.daemon.metric_names import METRICS
from monitor.records.incidents import IncidentKind
from tests.deploy.shipped import DASHBOARD, ROOT, ROUTES, RULES, read, rules
from tests.docs.examples import examples
from tests.support.processes import run

CASES = Path(__file__).with_name("rule_cases.yml")
RUNBOOKS = ROOT / "docs/runbooks.md"


def checks(kind):
    return [check for test in read(CASES)["tests"] for check in test.get(kind, [])]


def receiver_of(program, config, *labels):
    command = program("amtool"), "config", "routes", "test", f"--config.file={config}"
    return run(*command, *labels).strip()


def test_the_rules_pass_their_cases(program):
    run(program("promtool"), "test", "rules", CASES)


def test_the_cases_see_every_alert_fire_and_stay_quiet():
    seen = {(check["alertname"], "exp_alerts" in check) for check in checks("alert_rule_test")}
    assert seen == {(name, fires) for name in rules("alert") for fires in (True, False)}


def test_the_cases_query_every_recording_rule():
    asked = " ".join(check["expr"] for check in checks("promql_expr_test"))
    assert set(re.findall(r"botcanary:\w+:\w+", asked)) == rules("record")


def test_every_kind_of_incident_has_an_alert():
    assert {f"Botcanary{kind.title()}" for kind in IncidentKind} <= rules("alert")


def test_every_alert_names_a_runbook_entry_with_steps():
    _, *entries = RUNBOOKS.read_text("utf-8").split("\n## ")
    assert {entry.split()[0] for entry in entries if "\n2. " in entry} == rules("alert")
    for group in read(RULES)["groups"]:
        for rule in (rule for rule in group["rules"] if "alert" in rule):
            assert rule["annotations"]["steps"] == f"docs/runbooks.md#{rule['alert'].lower()}"


@pytest.mark.parametrize("path", [RULES, CASES, DASHBOARD, RUNBOOKS], ids=lambda path: path.name)
def test_only_metrics_that_exist_are_named(path):
    named = re.findall(r"botcanary_(\w+?)(?:_bucket)?\b", path.read_text("utf-8"))
    assert named
    assert set(named) - {"url"} <= METRICS.keys()


@pytest.mark.parametrize(
    ("severity", "receiver"),
    [("critical", "pager"), ("error", "pager"), ("warning", "chat"), ("info", "chat")],
)
def test_only_the_two_highest_severities_page(program, severity, receiver):
    assert receiver_of(program, ROUTES, f"severity={severity}") == receiver


def test_the_documented_route_drops_only_the_incident_alerts_of_the_rules(program, tmp_path):
    path = tmp_path / "alertmanager.yml"
    (example,) = (e for e in examples() if (e.page, e.file) == ("deployment.md", path.name))
    path.write_text(example.text, "utf-8")
    for labels, receiver in {
        "alertname=BotcanaryOutage job=botcanary": "nobody",
        "alertname=BotcanaryOutage": "pager",
        "alertname=BotcanaryAbsent job=botcanary": "pager",
    }.items():
        assert receiver_of(program, path, "severity=error", *labels.split()) == receiver
