"""From a bot that drifts to a page, through a real Prometheus and a real Alertmanager."""

import re
import signal

import pytest
import yaml

from monitor.demo.bot import create_app
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_entry import demo_settings
from tests.deploy.shipped import ROOT, ROUTES, RULES, queries, read
from tests.support.daemons import Served
from tests.support.processes import free_port, wait_until
from tests.support.projects import write_project
from tests.support.servers import serving, serving_app


class Chain:
    def __init__(self, folder, bot, bot_url, hook):
        self.bot, self.port, self._hook = bot, free_port(), hook
        suite = (ROOT / "suites/address-change.yaml").read_text("utf-8")
        suite = suite.replace("schedule: 2s", "schedule: 1s") + "labels: {team: accounts}\n"
        settings = demo_settings(bot_url, ["suites"])
        settings |= {"listen": self.port, "regression": {"confirm_for": "1s"}}
        self.config = write_project(folder, yaml.safe_dump(settings), address=suite)

    def told(self):
        """The pager's messages, as (alert name, status, alerts)."""
        messages = [seen.json for seen in self._hook.requests]
        return [
            (message["groupLabels"]["alertname"], message["status"], message["alerts"])
            for message in messages
            # One without a job says that Prometheus has not yet made its first scrape.
            if message["receiver"] == "pager" and "job" in message["groupLabels"]
        ]

    def wait_for(self, *change):
        def alerts():
            return [told[2] for told in self.told() if told[:2] == change]

        return wait_until(alerts, str(change))[0]


@pytest.fixture
def chain(tmp_path, alertmanager):
    bot = SupportBot()
    with serving_app(create_app(bot)) as bot_url, serving(lambda seen: {}) as hook:
        alertmanager.start(hook.url, read(ROUTES))
        yield Chain(tmp_path, bot, bot_url, hook)


@pytest.fixture
def hasty_rules(tmp_path):
    """The shipped rules without their minutes of waiting, which promtool's cases cover."""
    path = tmp_path / "rules.yml"
    path.write_text(re.sub(r"for: \d+m", "for: 3s", RULES.read_text("utf-8")))
    return path


@pytest.mark.timeout(300)
def test_a_drift_pages_and_resolves_and_a_dead_monitor_pages_too(
    chain, prometheus, alertmanager, hasty_rules
):
    with Served(chain.config, chain.port).ready() as daemon:
        target = f"127.0.0.1:{chain.port}"
        prometheus.start([target], rule_files=[hasty_rules], alertmanager=alertmanager)
        daemon.wait_until(lambda: prometheus.values("botcanary_suite_runs_total >= 5"))
        chain.bot.drift.model = True
        (alert,) = chain.wait_for("BotcanaryRegression", "firing")
        assert alert["labels"] == {
            "alertname": "BotcanaryRegression",
            "job": "botcanary",
            "bot": "support",
            "suite": "address-change",
            "kind": "regression",
            "severity": "error",
            "team": "accounts",
        }
        daemon.popen.send_signal(signal.SIGKILL)
        chain.wait_for("BotcanaryAbsent", "firing")
    assert prometheus.values('ALERTS{alertname="BotcanaryRegression"}'), "silence is no recovery"

    chain.bot.drift.model = False
    with Served(chain.config, chain.port):
        chain.wait_for("BotcanaryAbsent", "resolved")
        chain.wait_for("BotcanaryRegression", "resolved")
    regression = [status for name, status, _ in chain.told() if name == "BotcanaryRegression"]
    assert regression == ["firing", "resolved"]


@pytest.mark.timeout(300)
def test_a_round_from_cron_pages_through_a_pushgateway(
    chain, prometheus, alertmanager, pushgateway
):
    chain.bot.drift.model = True
    with Served(chain.config, chain.port, "--once", "--pushgateway", pushgateway.url) as once:
        prometheus.start(
            [pushgateway.address],
            rule_files=[RULES],
            alertmanager=alertmanager,
            job="pushgateway",
            honor_labels=True,
        )
        assert once.popen.wait(120) == 1
    (alert,) = chain.wait_for("BotcanaryRegression", "firing")
    assert (alert["labels"]["job"], alert["labels"]["team"]) == ("botcanary", "accounts")
    figures = [prometheus.values(queries()[title]) for title in ("Open incidents", "Passing")]
    assert figures == [[1], [0]]
