"""The fenced examples of README.md and docs/."""

import re
from textwrap import dedent
from typing import NamedTuple

from tests.docs.generate import ROOT

_FENCE = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# ([\w./-]+\.\w+?)\.?(?:\s|$)")


class Example(NamedTuple):
    page: str
    line: int
    language: str
    file: str  # from its first line, such as `# monitor.yaml`
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def examples():
    for path in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        page = path.read_text("utf-8")
        for fence in _FENCE.finditer(page):
            text, line = dedent(fence[3]), page.count("\n", 0, fence.start()) + 1
            named = _FILE_NAME.match(text)
            yield Example(path.name, line, fence[2], named[1] if named else "", text)
