"""Prometheus, Alertmanager and Pushgateway, tuned to react within a second."""

import time

import httpx
import pytest
import yaml

from tests.real.programs import Server

_ONE_BY_ONE = {"route": {"receiver": "all", "group_by": ["..."]}, "receivers": [{"name": "all"}]}


class Prometheus(Server):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder

    def start(self, targets, *, rule_files=(), alertmanager=None, job="botcanary", **scrape):
        """Scrapes each `host:port`. Further options, such as `honor_labels`, go to the job."""
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": job, **_static(targets), **scrape}],
            "rule_files": [str(path) for path in rule_files],
        }
        if alertmanager:
            config["alerting"] = {"alertmanagers": [_static([alertmanager.address])]}
        (self._folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.launch(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--rules.alert.resend-delay=1s",
            f"--web.listen-address={self.address}",
            cwd=self._folder,
            ready="/-/ready",
        )

    def query(self, expression):
        """The matching series now, as (labels, value) pairs."""
        found = self.api("query", query=expression)["result"]
        return [(series["metric"], float(series["value"][1])) for series in found]

    def values(self, expression):
        return [value for _, value in self.query(expression)]

    def query_range(self, expression, seconds=300):
        """The matching series of the last `seconds`, as Prometheus gives them."""
        end = time.time()
        found = self.api("query_range", query=expression, start=end - seconds, end=end, step=1)
        return found["result"]

    def api(self, path, **parameters):
        response = httpx.get(f"{self.url}/api/v1/{path}", params=parameters, trust_env=False)
        assert response.is_success, response.text
        return response.json()["data"]


class Alertmanager(Server):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder

    def start(self, webhook_url, routing=_ONE_BY_ONE):
        """Every receiver of `routing`, a configuration, sends to the webhook without delay."""
        hook = {"webhook_configs": [{"url": webhook_url}]}
        config = {
            "route": routing["route"] | {"group_wait": "0s", "group_interval": "1s"},
            "receivers": [receiver | hook for receiver in routing["receivers"]],
        }
        (self._folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
        self.launch(
            "prometheus-alertmanager",
            "--config.file=alertmanager.yml",
            "--storage.path=data",
            "--cluster.listen-address=",
            f"--web.listen-address={self.address}",
            cwd=self._folder,
            ready="/-/ready",
        )

    def alerts(self):
        return httpx.get(f"{self.url}/api/v2/alerts", trust_env=False).raise_for_status().json()


def _static(targets):
    return {"static_configs": [{"targets": list(targets)}]}


@pytest.fixture
def prometheus(tmp_path_factory):
    """A Prometheus to `start(["127.0.0.1:9753"], rule_files=..., alertmanager=...)` and query."""
    with Prometheus(tmp_path_factory.mktemp("prometheus")) as server:
        yield server


@pytest.fixture
def alertmanager(tmp_path_factory):
    """An Alertmanager to `start(webhook_url)`."""
    with Alertmanager(tmp_path_factory.mktemp("alertmanager")) as server:
        yield server


@pytest.fixture
def pushgateway():
    """A running, empty Pushgateway, at `.url`."""
    with Server() as server:
        listen = f"--web.listen-address={server.address}"
        server.launch("prometheus-pushgateway", listen, "--persistence.file=", ready="/-/ready")
        yield server
