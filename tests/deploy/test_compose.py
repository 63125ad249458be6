import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from monitor.demo.bot_entry import PLAIN_SUITES, demo_settings
from monitor.project.loader import load_settings
from tests.deploy.shipped import DASHBOARD, DEPLOY, ROOT, read
from tests.support.processes import run
from tests.support.projects import botcanary

SECRETS = {"OPERATOR_TOKEN": "made-up-0123456789", "GRAFANA_PASSWORD": "made-up"}
ARGUMENTS = "-f", DEPLOY / "compose/compose.yaml", "--env-file", os.devnull, "config"


@pytest.fixture(scope="module")
def services(program):
    resolved = run(program("docker-compose"), *ARGUMENTS, "--format=json", env=SECRETS)
    return json.loads(resolved)["services"]


def mounts(service):
    return {m["target"]: Path(m["source"]) for m in service["volumes"] if m["type"] == "bind"}


def address(services, name):
    return f"{name}:{services[name]['ports'][0]['target']}"


def test_it_does_not_start_without_secrets(program):
    done = subprocess.run([program("docker-compose"), *ARGUMENTS], env={}, capture_output=True)
    assert done.returncode
    assert b"deploy/compose/.env" in done.stderr


def test_every_mounted_file_exists_and_every_port_is_on_loopback(services):
    for service in services.values():
        assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}
        if "volumes" in service:
            assert all(source.exists() for source in mounts(service).values())
    build = services["botcanary"]["build"]
    assert (Path(build["context"]), build["dockerfile"]) == (ROOT, "deploy/Dockerfile")


def test_botcanary_watches_the_demo_bot(services, tmp_path, monkeypatch):
    service = services["botcanary"]
    written = mounts(service)["/etc/botcanary"] / "monitor.yaml"
    suites = str(mounts(service)["/srv/suites"])
    config = tmp_path / "monitor.yaml"
    config.write_text(written.read_text("utf-8").replace("/srv/suites", suites), "utf-8")
    for name, value in service["environment"].items():
        monkeypatch.setenv(name, value)

    result = botcanary("validate", "-c", config)
    assert result.exit_code == 0, result.output
    assert all(suite.stem in result.output for suite in PLAIN_SUITES)
    demo = demo_settings(f"http://{address(services, 'demo-bot')}")
    assert [read(config)[key] for key in ("bots", "backends")] == [demo["bots"], demo["backends"]]
    settings = load_settings(config)
    assert f"botcanary:{settings.listen.port}" == address(services, "botcanary")
    kept = [mount["target"] for mount in service["volumes"] if mount["type"] == "volume"]
    assert [str(Path(settings.storage).parent)] == kept


def test_prometheus_scrapes_botcanary_and_tells_alertmanager(services, program, tmp_path):
    for target, source in mounts(services["prometheus"]).items():
        (tmp_path / Path(target).name).write_bytes(source.read_bytes())
    assert "rules found" in run(program("promtool"), "check", "config", tmp_path / "prometheus.yml")
    config = read(tmp_path / "prometheus.yml")
    (job,), (peers,) = config["scrape_configs"], config["alerting"]["alertmanagers"]
    assert job["static_configs"] == [{"targets": [address(services, "botcanary")]}]
    assert peers["static_configs"] == [{"targets": [address(services, "alertmanager")]}]
    run(program("amtool"), "check-config", *mounts(services["alertmanager"]).values())


def test_grafana_is_given_prometheus_and_the_dashboard(services):
    files = mounts(services["grafana"])
    (source,) = read(files["/etc/grafana/provisioning/datasources/botcanary.yml"])["datasources"]
    (provider,) = read(files["/etc/grafana/provisioning/dashboards/botcanary.yml"])["providers"]
    assert urlsplit(source["url"]).netloc == address(services, "prometheus")
    assert files[f"{provider['options']['path']}/botcanary.json"] == DASHBOARD
