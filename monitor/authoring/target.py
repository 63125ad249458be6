"""The project, the bot and the suite file that a new case is for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from monitor.authoring.draft import AuthoringError
from monitor.config.document import Document
from monitor.config.model import explain, unknown
from monitor.config.problems import ConfigError
from monitor.config.secrets import is_sensitive_name
from monitor.project.loader import Loader, suite_files
from monitor.project.project import Project
from monitor.project.references import Surroundings
from monitor.project.suite import Suite, SuiteFile
from monitor.runner.cases import BUILT_IN_VARIABLES, Vars
from monitor.runner.redaction import Redact


def open_project(path: Path) -> Project:
    """Without its suites if they are faulty, or there is none yet. Raises ConfigError."""
    loader = Loader(path, sends_alerts=False)
    settings = loader.settings()
    try:
        return loader.project()
    except ConfigError:
        return Project(path, settings, [])


def with_all_redaction(project: Project) -> Project:
    """The `redact` of suites that did not load still has to hold, so it joins monitor.yaml's.

    Raises ConfigError if a fault outside a suite's cases leaves its rules in doubt.
    """
    if project.suites:
        return project
    settings = project.settings
    rules = settings.redact or Redact()
    for path in (file for entry in settings.suites for file in suite_files(entry)):
        document = Document(path)
        is_empty = document.problems == Document(path, b"").problems
        if is_empty or path.resolve() == project.path.resolve():
            continue
        file = document.value and document.validate(SuiteFile, {**document.value, "cases": []})
        if not file:
            raise ConfigError(document.problems)
        rules |= file.redact or Redact()
    return replace(project, settings=settings.model_copy(update={"redact": rules}))


def choose_bot(project: Project, name: str | None, suite_file: Path | None = None) -> str:
    bots = list(project.settings.bots)
    if name is None:
        likely = [suite.bot for suite in _suites_in(project, suite_file)] or bots
        if len(likely) > 1:
            raise AuthoringError(f"choose a bot with --bot: {', '.join(likely)}")
        return likely[0]
    if name not in bots:
        raise AuthoringError(unknown("bot", name, bots))
    return name


def default_suite_file(project: Project, bot: str) -> Path:
    """A file that the daemon reads, in the first folder of `suites` if there is one."""
    name = "recorded.yaml" if len(project.settings.bots) == 1 else f"recorded-{bot}.yaml"
    for entry in project.settings.suites:
        if entry.is_dir() or not (entry.suffix or "*" in str(entry)):
            return entry / name
    own = (suite.path for suite in project.suites if suite.bot == bot)
    return next(own, project.path.with_name(name))


def check_variables(
    project: Project, bot: str, variables: Mapping[str, str], suite_file: Path | None = None
) -> None:
    try:
        TypeAdapter(Vars).validate_python(variables)
    except ValidationError as error:
        raise AuthoringError("; ".join(why for _, why in explain(error))) from None
    of_suite = (suite.file.vars for suite in _suites_in(project, suite_file))
    given = BUILT_IN_VARIABLES.union(variables, project.settings.vars, *of_suite)
    needed = sorted(project.settings.bots[bot].needed_variables() - given)
    for name in filter(is_sensitive_name, (*variables, *needed)):
        raise AuthoringError(
            f"`{name}` looks like a secret, and would be saved with the case; "
            "put it under `vars` in monitor.yaml"
        )
    for name in needed:
        raise AuthoringError(f"the bot `{bot}` uses `{{{{ {name} }}}}`; add --var {name}=VALUE")


def surroundings(project: Project) -> Surroundings:
    settings = project.settings
    llm = settings.llm
    return Surroundings(settings.bots, settings.backends, settings.vars, bool(llm), llm)


def _suites_in(project: Project, file: Path | None) -> list[Suite]:
    return [suite for suite in project.suites if file and suite.path.resolve() == file.resolve()]
