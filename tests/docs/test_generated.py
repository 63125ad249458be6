import re

from tests.docs.generate import ROOT, generated


def test_the_generated_files_are_current():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text("utf-8") != text]
    assert not stale, "run `make docs`"


def test_every_key_in_the_reference_is_described():
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    assert re.findall(r"^\| (`\w+`) .*\|  \|$", page, re.MULTILINE) == []
