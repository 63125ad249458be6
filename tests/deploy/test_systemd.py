import sys
from pathlib import Path

import pytest

from tests.deploy.shipped import DEPLOY
from tests.support.processes import run

UNITS = DEPLOY / "systemd"


@pytest.fixture
def installed(tmp_path):
    """The units, with a program that exists."""
    for unit in UNITS.iterdir():
        text = unit.read_text("utf-8")
        ours = text.replace("/opt/botcanary/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(ours, "utf-8")
    return tmp_path


def test_systemd_accepts_the_units(program, installed):
    # Without the option, a misspelt key is only a warning.
    run(program("systemd-analyze"), "verify", "--recursive-errors=no", *installed.iterdir())


@pytest.mark.parametrize("name", ["botcanary.service", "botcanary-once.service"])
def test_a_service_has_an_exposure_below_2_of_10(program, installed, name):
    options = "--offline=true", "--threshold=20"
    run(program("systemd-analyze"), "security", *options, installed / name)
