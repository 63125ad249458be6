import json
import tomllib
from pathlib import Path

import pytest
import yaml

from monitor.project.loader import load_settings
from tests.deploy.shipped import DASHBOARD, DEPLOY, ROOT, RULES, read
from tests.support.processes import run
from tests.support.projects import botcanary, http_bot

CHART = DEPLOY / "helm/botcanary"
SUITE = "cases: [{name: c, turns: [{user: yes, conditions: [{contains: 01067}]}]}]\n"
CONFIG = http_bot("https://bot.example.com")
LEAST = {"image": {"repository": "example.com/botcanary"}, "config": CONFIG, "suites": {"s": SUITE}}
SECRET = {"TOKEN": "made-up-0123456789", "key": "made-up-key", "uri": "postgresql://db/botcanary"}
SECRET_USERS = "operator_token: ${TOKEN}\nvars: {key: '${file:secrets/key}'}\n"
ON = {"enabled": True, "labels": {"release": "monitoring"}}
SETUPS = {
    "sqlite": {},
    "saved-on-windows": {"config": "\ufeff" + CONFIG.replace("\n", "\r\n") + "# no line end"},
    "replicas": {
        "config": CONFIG + SECRET_USERS + "public_url: https://canary.example.com/\n",
        "secret": "ours",
        "postgres": {"secret": "db"},
        "replicas": 3,
        "serviceMonitor": ON,
        "prometheusRule": ON,
        "dashboard": ON,
        "imagePullSecrets": [{"name": "registry"}],
        "env": [{"name": "BOTCANARY_LOG_FORMAT", "value": "json"}],
        "extraVolumes": [{"name": "more", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
        "serviceAccountName": "default",
        "podAnnotations": {"a": "1"},
        "podLabels": {"b": "2"},
        "nodeSelector": {"c": "3"},
        "tolerations": [{"operator": "Exists"}],
    },
    "cron": {
        "cron": {"enabled": True, "pushgateway": "http://pushgateway:9091/"},
        "volume": {"storageClass": "fast"},
    },
}


@pytest.fixture
def helm(program, tmp_path):
    def call(command, *arguments, **values):
        given = json.dumps(LEAST | values)
        # An empty home, so that no cluster or cache of the developer's is touched.
        env = {"HOME": str(tmp_path)}
        return run(program("helm"), command, *arguments, CHART, "--values=-", input=given, env=env)

    return call


@pytest.fixture
def render(helm):
    """Gives the objects by kind and name."""

    def objects(**values):
        found = yaml.safe_load_all(helm("template", "botcanary", "--namespace=ops", **values))
        return {(each["kind"], each["metadata"]["name"]): each for each in found if each}

    return objects


def pod_of(objects):
    job = objects.get(("CronJob", "botcanary"))
    workload = job["spec"]["jobTemplate"] if job else objects["Deployment", "botcanary"]
    return workload["spec"]["template"]


def enter(objects, root, monkeypatch):
    """Lays out the container's files and variables as a kubelet would. Gives monitor.yaml."""
    pod = pod_of(objects)["spec"]
    (container,), volumes = pod["containers"], {each["name"]: each for each in pod["volumes"]}
    for mount in container["volumeMounts"]:
        volume, path = volumes[mount["name"]], root / mount["mountPath"].lstrip("/")
        files = SECRET if "secret" in volume else {}
        if "configMap" in volume:
            files = objects["ConfigMap", volume["configMap"]["name"]]["data"]
        for name, text in files.items():
            file = path if mount.get("subPath") == name else path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
    env = dict(SECRET) if "envFrom" in container else {}
    for each in container["env"]:
        env[each["name"]] = each.get("value") or SECRET[each["valueFrom"]["secretKeyRef"]["key"]]
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return root / env["BOTCANARY_CONFIG"].lstrip("/")


@pytest.fixture(scope="module")
def cluster(kubernetes):
    kinds = Path(__file__).with_name("operator_kinds.yml")
    kubernetes.kubectl("apply", "-f", kinds)
    kubernetes.kubectl("wait", "--for=condition=Established", "-f", kinds)
    return kubernetes


@pytest.mark.parametrize("setup", SETUPS)
def test_a_restricted_namespace_admits_it(helm, cluster, setup):
    helm("lint", "--strict", **SETUPS[setup])
    where = f"--namespace={cluster.restricted_namespace()}"
    longest_name = "x" * 53
    manifests = helm("template", longest_name, where, **SETUPS[setup])
    options = "--dry-run=server", "--validate=strict", "--warnings-as-errors"
    assert "(server dry run)" in cluster.kubectl("apply", *options, "-f-", input=manifests)


def test_that_check_refuses_a_pod_that_may_be_root(helm, cluster):
    where = f"--namespace={cluster.restricted_namespace()}"
    manifests = helm("template", "x", where, podSecurityContext={"runAsNonRoot": False})
    with pytest.raises(AssertionError, match="would violate PodSecurity"):
        cluster.kubectl("apply", "--dry-run=server", "--warnings-as-errors", "-f-", input=manifests)


def test_moving_to_postgresql_is_an_upgrade_that_keeps_the_volume(helm, cluster):
    namespace = f"--namespace={cluster.restricted_namespace()}"
    where = "botcanary", namespace, f"--kubeconfig={cluster.kubeconfig}"
    assert "pages nobody" in helm("install", *where)
    assert "pages nobody" not in helm("upgrade", *where, **SETUPS["replicas"])
    kept = cluster.kubectl("get", "pvc,pdb", namespace, "--output=name").split()
    assert kept == ["persistentvolumeclaim/botcanary", "poddisruptionbudget.policy/botcanary"]


@pytest.mark.parametrize("setup", SETUPS)
def test_the_rendered_configuration_is_valid(render, setup, tmp_path, monkeypatch):
    config = enter(render(**SETUPS[setup]), tmp_path, monkeypatch)
    result = botcanary("validate", "-c", config)
    assert result.exit_code == 0, result.output
    assert (config.parent / "suites/s.yaml").read_text() == SUITE
    settings = load_settings(config)
    assert (settings.listen.host, settings.listen.port) == ("0.0.0.0", 9753)
    store = SECRET["uri"] if setup == "replicas" else "/var/lib/botcanary/botcanary.db"
    assert settings.storage == store


def test_its_rules_and_dashboard_are_the_shipped_ones(render):
    objects = render(prometheusRule=ON, dashboard=ON)
    assert objects["PrometheusRule", "botcanary"]["spec"] == read(RULES)
    data = objects["ConfigMap", "botcanary-dashboard"]["data"]
    assert data == {"botcanary.json": DASHBOARD.read_text("utf-8")}


def test_the_dashboard_links_to_the_public_url(render):
    text = render(**SETUPS["replicas"])["ConfigMap", "botcanary-dashboard"]["data"]
    variables = json.loads(text["botcanary.json"])["templating"]["list"]
    (address,) = (each for each in variables if each["name"] == "botcanary_url")
    assert address["query"] == address["current"]["value"] == "https://canary.example.com"


def test_cron_replaces_the_daemon_and_pushes_under_its_own_job(render):
    objects = render(**SETUPS["cron"])
    assert {kind for kind, _ in objects} == {"ConfigMap", "CronJob", "PersistentVolumeClaim"}
    push = "--pushgateway=http://pushgateway:9091/metrics/job/ops.botcanary"
    assert pod_of(objects)["spec"]["containers"][0]["args"] == ["serve", "--once", push]


def test_a_new_configuration_restarts_the_pod_and_a_new_suite_does_not(render):
    pod = pod_of(render())
    assert pod_of(render(suites={"s": SUITE, "t": SUITE})) == pod
    assert pod_of(render(config=CONFIG + "vars: {a: b}\n")) != pod


def test_a_configmap_and_a_claim_of_ones_own_are_used(render):
    objects = render(suites={}, suitesConfigMap="cases", volume={"existingClaim": "disk"})
    assert not objects.keys() & {
        ("ConfigMap", "botcanary-suites"),
        ("PersistentVolumeClaim", "botcanary"),
    }
    volumes = pod_of(objects)["spec"]["volumes"]
    assert {"name": "suites", "configMap": {"name": "cases"}} in volumes
    assert {"name": "store", "persistentVolumeClaim": {"claimName": "disk"}} in volumes


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"image": {}}, "set image.repository"),
        ({"config": ""}, "set config to the text"),
        ({"config": {"bots": {}}}, "'/config': got object, want string"),
        ({"config": CONFIG + "storage: x.db\n"}, "remove `storage` from config"),
        ({"suites": {}}, "either suites or suitesConfigMap"),
        ({"replicas": 2}, "several replicas need postgres.secret"),
        ({"replicaCount": 2}, "'replicaCount' not allowed"),
        ({"cron": {"enabled": True}, "serviceMonitor": ON}, "there is no daemon"),
    ],
)
def test_values_that_cannot_work_are_refused(render, values, complaint):
    with pytest.raises(AssertionError, match=complaint):
        render(**values)


def test_it_has_the_version_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert read(CHART / "Chart.yaml")["appVersion"] == project["version"]
