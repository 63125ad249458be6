"""A Kubernetes API server. It checks and stores objects; no pod ever runs."""

import secrets
import subprocess

import pytest
import yaml

from tests.real.programs import Server, find_program
from tests.support.processes import free_port, run


class Kubernetes(Server):
    def __init__(self, folder):
        super().__init__()
        self.url = f"https://{self.address}"
        self.kubeconfig = folder / "kubeconfig"
        self._folder = folder

    def start(self, etcd):
        self._write_credentials()
        self.launch(
            "kube-apiserver",
            f"--etcd-servers={etcd.url}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=tests",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.0.0.0/24",
            cwd=self._folder,
            ready=self._is_ready,
        )

    def kubectl(self, *arguments, input=None):
        """What kubectl prints; an AssertionError with its complaint if it fails."""
        return run(*self._kubectl(), *arguments, input=input)

    def restricted_namespace(self):
        """A new namespace under the restricted Pod Security profile.

        A workload that breaks it draws only a warning: use kubectl's `--warnings-as-errors`.
        """
        name = f"restricted-{secrets.token_hex(4)}"
        self.kubectl("create", "namespace", name)
        labels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        self.kubectl("label", "namespace", name, *labels)
        return name

    def _kubectl(self):
        cache = f"--cache-dir={self._folder / 'cache'}"
        return [find_program("kubectl"), f"--kubeconfig={self.kubeconfig}", cache]

    def _is_ready(self):
        asked = subprocess.run([*self._kubectl(), "get", "--raw=/readyz"], capture_output=True)
        return asked.returncode == 0

    def _write_credentials(self):
        token = secrets.token_hex()
        (self._folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        run(find_program("openssl"), "genrsa", "-out", self._folder / "accounts.key", 2048)
        cluster = {"server": self.url, "certificate-authority": "apiserver.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "tests", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "admin"}}],
            "current-context": "tests",
        }
        self.kubeconfig.write_text(yaml.safe_dump(config))


@pytest.fixture(scope="session")
def kubernetes(tmp_path_factory):
    """A shared, running API server: `kubectl(...)`, `kubeconfig`, `restricted_namespace()`."""
    folder = tmp_path_factory.mktemp("kubernetes")
    peer = f"http://127.0.0.1:{free_port()}"
    with Server() as etcd, Kubernetes(folder) as server:
        etcd.launch(
            "etcd",
            f"--listen-client-urls={etcd.url}",
            f"--advertise-client-urls={etcd.url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            cwd=folder,
            ready="/health",
        )
        server.start(etcd)
        yield server
