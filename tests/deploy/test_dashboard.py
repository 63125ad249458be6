from itertools import product

import pytest
import yaml

from monitor.daemon.metric_names import METRICS
from tests.deploy.shipped import DASHBOARD, queries
from tests.support.daemons import Served
from tests.support.llm import scripted_llm
from tests.support.processes import free_port, run, wait_until
from tests.support.projects import botcanary, http_bot, write_project
from tests.support.servers import serving

SUITE = """
schedule: 1s
cases:
  - name: steady
    turns: [{user: {generate: Greet.}, conditions: [{contains: hello}]}]
  - name: drifts
    turns: [{user: Hi, conditions: [{contains: old}]}]
"""
# What the top row shows once one case of the two has drifted, whatever the number of replicas.
FIGURES = {
    "Monitor": [2],
    "Open incidents": [1],
    "Passing": [0.5],
    "Inconclusive cases": [0],
    "Overdue suites": [0],
    "Paused or muted suites": [0],
    "Cases in open incidents": [0],
    "Models": [1],
    "Pass rate against baseline": [0.5],
}


@pytest.fixture
def evaluate(program, tmp_path):
    """Has promtool check what each query gives after ten minutes of these series."""

    def check(series, expected):
        test = {
            "interval": "1m",
            "input_series": [{"series": f"botcanary_{s}", "values": v} for s, v in series.items()],
            "promql_expr_test": [
                {"expr": query, "eval_time": "10m"}
                | ({} if value is None else {"exp_samples": [{"value": value}]})
                for query, value in expected.items()
            ],
        }
        (tmp_path / "cases.yml").write_text(yaml.safe_dump({"tests": [test]}))
        run(program("promtool"), "test", "rules", tmp_path / "cases.yml")

    return check


@pytest.mark.real
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # Grafana 11 reads only the classic
def test_the_committed_file_is_what_the_generator_writes():
    pytest.importorskip("grafana_foundation_sdk")
    from deploy.grafana.dashboard import render

    assert DASHBOARD.read_text("utf-8") == render(), "run `make docs`"


def test_nothing_stale_or_missing_looks_healthy(evaluate):
    def replica(job, name, store_up, due):
        own = f'job="{job}",instance="{name}"'
        suite = f'{own},bot="b",suite="s"'
        series = {
            f"store_up{{{own}}}": store_up,
            f'incidents{{{own},bot="b"}}': 0,
            f"suite_due_timestamp_seconds{{{suite}}}": due,
            f"suite_deadline_seconds{{{suite}}}": 300,
            f"suite_runs_total{{{suite}}}": 5,
        }
        if store_up:
            series[f'suite_cases{{{suite},outcome="pass"}}'] = 3
        return {name: f"{value}x10" for name, value in series.items()}

    series = {
        **replica("cron-stopped", "a", store_up=1, due=0),
        **replica("store-down", "a", store_up=0, due=0),
        **replica("one-cut-off", "a", store_up=0, due=0),
        **replica("one-cut-off", "b", store_up=1, due=600),
    }
    titles = "Monitor", "Passing", "Overdue suites", "Open incidents"
    shown = {
        "absent": (-1, None, None, None),
        "store-down": (0, None, None, None),
        "cron-stopped": (1, 0, 1, 0),
        "one-cut-off": (2, 1, 0, 0),
    }
    expected = {
        queries(job=job)[title]: value
        for job, values in shown.items()
        for title, value in zip(titles, values, strict=True)
    }
    evaluate(series, expected)


def test_no_query_counts_a_thing_once_for_each_replica(evaluate):
    choices = {"outcome": ["pass", "inconclusive"], "kind": ["model", "mark"], "le": ["1", "+Inf"]}
    series = {}
    for (name, metric), (job, instance) in product(METRICS.items(), ["1a", "3a", "3b", "3c"]):
        labels = metric.labels.split()
        if name == "turn_duration_seconds":
            name, labels = f"{name}_bucket", [*labels, "le"]
        for chosen in product(*([f'{n}="{v}"' for v in choices.get(n, "x")] for n in labels)):
            selector = ",".join([f'job="{job}"', f'instance="{instance}"', *chosen])
            series[f"{name}{{{selector}}}"] = "1+1x10" if labels else "1x10"
    one, three = (queries(job=job, __rate_interval="5m") for job in "13")
    titles = one.keys() - {"Replicas", "Job"}
    evaluate(series, {f"sum({three[title]}) - sum({one[title]})": 0 for title in titles})


@pytest.mark.timeout(300)
def test_every_query_has_data_and_three_replicas_show_what_one_does(
    prometheus, postgres_url, tmp_path
):
    model, ports, asked = ["old"], [free_port() for _ in range(3)], queries()

    def start(port):
        return Served(path, port, env={"PORT": str(port)})

    def check_dashboard(replicas):
        wait_until(lambda: prometheus.values(asked["Replicas"]) == [2] * replicas, "the replicas")
        for title, query in asked.items():
            # Not NaN either, which is what a quantile of nothing gives.
            wait_until(lambda q=query: any(v >= 0 for v in prometheus.values(q)), title)
            assert prometheus.query_range(query, seconds=30), title
        for title, values in FIGURES.items():
            wait_until(lambda t=title, v=values: prometheus.values(asked[t]) == v, title)
        assert sorted(prometheus.values(asked["Cases"])) == [0, 2]
        assert len(prometheus.values(asked["Model changes"])) == 1

    with (
        serving(lambda seen: {"reply": f"hello from {model[0]}", "model": model[0]}) as bot,
        serving(lambda seen: {}) as hook,
        scripted_llm() as llm,
    ):
        settings = {
            "listen": "${PORT:-9753}",
            "storage": postgres_url,
            "regression": {"confirm_for": "1s"},
            "alerts": [{"type": "webhook", "url": hook.url}],
        }
        config = http_bot(bot.url, reply="{text: $.reply, model: $.model}") + llm.config()
        path = write_project(tmp_path, config + yaml.safe_dump(settings), desk=SUITE)
        with start(ports[0]) as first:
            prometheus.start([f"127.0.0.1:{port}" for port in ports])
            first.wait_until(lambda: prometheus.values("botcanary_suite_runs_total >= 5"))
            model[0] = "new"
            assert botcanary("mark", "a release", "-c", path).exit_code == 0
            check_dashboard(replicas=1)
            with start(ports[1]), start(ports[2]):
                check_dashboard(replicas=3)
