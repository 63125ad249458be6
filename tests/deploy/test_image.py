"""The Dockerfile's build stage, followed in a scratch folder, since no engine is at hand."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from aiohttp import web

from tests.deploy.shipped import DEPLOY, ROOT
from tests.real.programs import skip_without
from tests.support.processes import run
from tests.support.servers import serving

UV = ROOT / ".ci/.venv/bin/uv"
_, BUILD, FINAL = (DEPLOY / "Dockerfile").read_text("utf-8").split("\nFROM ")


def instructions(stage):
    return [line.split(" ", 1) for line in stage.splitlines()[1:] if line[:1].isupper()]


@pytest.mark.slow
@pytest.mark.real
@pytest.mark.timeout(300)
def test_the_build_gives_a_botcanary_that_needs_no_source(tmp_path):
    if not UV.exists():
        skip_without("uv")
    source, installed = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    admitted = (ROOT / ".dockerignore").read_text("utf-8").splitlines()
    env = os.environ | {
        "UV_PROJECT_ENVIRONMENT": str(installed),
        "UV_PYTHON": sys.executable,
        "UV_COMPILE_BYTECODE": "false",
    }
    for name, text in instructions(BUILD):
        words = shlex.split(text)
        if name == "COPY":
            for path in words[:-1]:
                assert f"!{path}" in admitted
                if (ROOT / path).is_dir():
                    shutil.copytree(ROOT / path, source / words[-1], symlinks=True)
                else:
                    shutil.copy(ROOT / path, source / words[-1])
        elif name == "RUN" and words[0] == "uv":
            run(UV, *words[1:], cwd=source, env=env)
    shutil.rmtree(source)

    run(installed / "bin/botcanary", "--help", cwd=tmp_path)
    script = (
        "import google.auth, psycopg, monitor.daemon.serving;"
        "from monitor.demo.bot_entry import PLAIN_SUITES; print(len(PLAIN_SUITES))"
    )
    suites = run(installed / "bin/python", "-c", script, cwd=tmp_path)
    assert int(suites) == len(list(ROOT.glob("suites/*.yaml")))


@pytest.mark.parametrize(("status", "exit_code"), [(200, 0), (503, 1)])
def test_the_health_check_follows_healthz(status, exit_code):
    *_, script = json.loads(dict(instructions(FINAL))["HEALTHCHECK"].partition("CMD ")[2])
    with serving(lambda seen: web.Response(status=status)) as daemon:
        script = script.replace("9753", daemon.url.rpartition(":")[2])
        assert subprocess.run([sys.executable, "-c", script]).returncode == exit_code
    assert [seen.path for seen in daemon.requests] == ["/healthz"]
