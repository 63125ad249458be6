"""`botcanary serve` as a process of its own."""

import sys

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import Process, answers


class Served(Process):
    def __init__(self, path, port, *options, **process):
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(sys.executable, "-m", "monitor", "serve", "-c", path, *options, **process)

    def ready(self):
        self.wait_until(lambda: answers(f"{self.url}/healthz"))
        return self

    def get(self, path, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.get(
            self.url + path, headers=headers, trust_env=False, verify=False, timeout=30
        )

    def values(self, name, **labels):
        return values(self.get("/metrics").text, name, **labels)


def values(exposition, name, **labels):
    """Those of the samples of botcanary_NAME that have these labels."""
    return [
        sample.value
        for family in text_string_to_metric_families(exposition)
        for sample in family.samples
        if sample.name == f"botcanary_{name}" and labels.items() <= sample.labels.items()
    ]
