import tomllib
from pathlib import Path


def test_every_python_version_gets_the_libraries_that_the_tests_run_with():
    lock = tomllib.loads((Path(__file__).parents[1] / "uv.lock").read_text("utf-8"))
    [ours] = [package for package in lock["package"] if package["name"] == "botcanary"]
    # The lock names a dependency's version only where it has to choose among several.
    assert [each["name"] for each in ours["dependencies"] if "version" in each] == []
