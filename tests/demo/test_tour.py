"""The demo and `init`, installed the ways that a newcomer installs them."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.processes import free_port, run

ROOT = Path(__file__).parents[2]


@pytest.fixture
def uv():
    if not (found := os.environ.get("UV") or shutil.which("uv")):
        pytest.skip("uv is not installed")
    return found


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_demo_goes_green_drifts_pages_and_recovers(uv, source, tmp_path):
    if source == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    run(uv, "venv", "--python", sys.executable, tmp_path / "venv", cwd=tmp_path)
    run(uv, "pip", "install", "--python", tmp_path / "venv", package, cwd=tmp_path)
    command = tmp_path / "venv/bin/botcanary"

    ports = "--port", free_port(), "--bot-port", free_port()
    shown = run(command, "demo", "--exit", *ports, cwd=tmp_path)
    story = "LLM are left out", "3/3 passed", "[Regression]", "model changed from", "[Resolved]"
    places = [shown.find(part) for part in story]
    assert places[0] >= 0
    assert places == sorted(places)

    run(command, "init", "--url", "http://127.0.0.1:9754/chat", cwd=tmp_path)
    assert "is valid" in run(command, "validate", cwd=tmp_path)
