"""Reads monitor.yaml and its suites, and reports every problem in them at once."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from monitor.bots.registry import AnyBot
from monitor.config.document import Document
from monitor.config.environment import expand
from monitor.config.problems import ConfigError, Problem
from monitor.llm.settings import LlmSettings
from monitor.net.backends import BackendSettings
from monitor.project.project import Project
from monitor.project.references import References, Surroundings
from monitor.project.settings import Settings
from monitor.project.suite import Suite
from monitor.project.suite_loader import load_suite


def load_settings(path: Path, *, sends_alerts: bool = True) -> Settings:
    """monitor.yaml alone. Raises ConfigError."""
    return Loader(path, sends_alerts=sends_alerts).settings()


def load_project(path: Path, only: Sequence[Path] = (), *, sends_alerts: bool = True) -> Project:
    """`only` replaces the suite files that monitor.yaml names. Raises ConfigError."""
    return Loader(path, sends_alerts=sends_alerts).project(only)


class Loader:
    """Afterwards, whether it raised or not, it knows which files the result depends on."""

    def __init__(self, path: Path, *, sends_alerts: bool = True) -> None:
        """Without `sends_alerts`, the receivers are not checked enough to be used."""
        self._document = Document(path)
        self._document.origin.sends_alerts = sends_alerts
        if not path.exists():
            hint = "there is no such file; write one with `botcanary init`, or name yours with -c"
            self._document.problems[:] = [Problem(path, None, hint)]
        self._written = expand(self._document)
        self._settings = None
        if self._document.value is not None:
            self._settings = self._document.validate(Settings, self._written)

    @property
    def files(self) -> set[Path]:
        """monitor.yaml, and the secrets and certificates that it names."""
        return self._document.origin.files

    @property
    def suite_paths(self) -> list[Path]:
        if self._settings:
            return self._settings.suites
        written = self._written.get("suites", "suites")
        entries = written if isinstance(written, list) else [written]
        return [
            self._document.path.parent / each for each in entries if each and isinstance(each, str)
        ]

    def settings(self) -> Settings:
        if self._settings is None or self._document.problems:
            raise ConfigError(self._document.problems)
        return self._settings

    def project(self, only: Sequence[Path] = ()) -> Project:
        if self._document.value is None:
            raise ConfigError(self._document.problems)
        around = self._surroundings()
        for bot in around.bots:
            for where, why in References(around, bot).in_bot():
                self._document.report(where, why)
        problems: list[Problem] = []
        suites: dict[tuple[str, str], Suite] = {}
        for path in self._find(only):
            document = Document(path)
            for suite in load_suite(document, around, self._settings):
                if other := suites.get(suite.key):
                    document.report(("name",), f"{other.path} is called `{suite.name}` too")
                suites[suite.key] = suite
            problems += document.problems
        if problems:
            raise ConfigError(self._document.problems + problems)
        return Project(self._document.path, self.settings(), list(suites.values()))

    def _find(self, given: Sequence[Path]) -> list[Path]:
        found: dict[Path, Path] = {}
        if self._settings and not (given or self.suite_paths):
            self._document.report(("suites",), "`suites` is empty")
        for n, entry in enumerate(given or self.suite_paths):
            files = [f for f in suite_files(entry) if f.resolve() != self._document.path.resolve()]
            if not files and given:
                self._document.problems.append(Problem(entry, None, "there is no suite file here"))
            elif not files:
                self._document.report(("suites", n), f"there is no suite file at `{entry}`")
            found |= {file.resolve(): file for file in files}
        return list(found.values())

    def _surroundings(self) -> Surroundings:
        if settings := self._settings:
            llm = settings.llm
            return Surroundings(settings.bots, settings.backends, settings.vars, bool(llm), llm)
        # The suites are still checked against the parts of monitor.yaml that are sound.
        return Surroundings(
            {name: self._sound(AnyBot, bot) for name, bot in self._section("bots").items()},
            {n: self._sound(BackendSettings, b) for n, b in self._section("backends").items()},
            self._section("vars"),
            "llm" in self._written,
            self._sound(LlmSettings, self._written.get("llm")),
        )

    def _section(self, key: str) -> dict[str, Any]:
        section = self._written.get(key)
        return section if isinstance(section, dict) else {}

    def _sound(self, model: Any, written: Any) -> Any:
        try:
            return TypeAdapter(model).validate_python(written, context=self._document.origin)
        except ValidationError:
            return None


def suite_files(entry: Path) -> list[Path]:
    """The files that a file, folder or pattern under `suites` stands for."""
    if entry.is_file():
        return [entry]
    # glob passes over hidden names, such as the `..data` folder of a Kubernetes volume.
    pattern = f"{glob.escape(str(entry))}/**/*" if entry.is_dir() else str(entry)
    found = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    return [
        path for path in found if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()
    ]
