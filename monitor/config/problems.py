"""What is wrong with a user's files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from monitor.config.secrets import scrub
from monitor.records.text import one_line


@dataclass(frozen=True, slots=True)
class Problem:
    file: Path
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else str(self.file)
        return f"{place}: {one_line(scrub(self.message), 600)}"


class ConfigError(Exception):
    """Every problem that was found, in the order of the files and their lines."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        found = list(dict.fromkeys(problems))
        rank = {file: n for n, file in enumerate(dict.fromkeys(p.file for p in found))}
        self.problems = sorted(found, key=lambda p: (rank[p.file], p.line or 0))
        super().__init__("\n".join(map(str, self.problems)))
