"""The bot that a new case is for, and what that bot needs."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from monitor.authoring.draft import AuthoringError
from monitor.config.model import explain, unknown
from monitor.config.secrets import is_sensitive_name
from monitor.project.project import Project
from monitor.project.references import Surroundings
from monitor.runner.cases import BUILT_IN_VARIABLES, Vars


def choose_bot(project: Project, name: str | None) -> str:
    bots = list(project.settings.bots)
    if name is None and len(bots) > 1:
        raise AuthoringError(f"choose a bot with --bot: {', '.join(bots)}")
    if name is not None and name not in bots:
        raise AuthoringError(unknown("bot", name, bots))
    return name or bots[0]


def missing_variables(project: Project, bot: str) -> list[str]:
    """What the bot's templates need, and monitor.yaml does not give."""
    settings = project.settings
    return sorted(settings.bots[bot].needed_variables() - BUILT_IN_VARIABLES - set(settings.vars))


def check_variables(project: Project, bot: str, variables: Mapping[str, str]) -> None:
    try:
        TypeAdapter(Vars).validate_python(variables)
    except ValidationError as error:
        raise AuthoringError("; ".join(why for _, why in explain(error))) from None
    needed = [name for name in missing_variables(project, bot) if name not in variables]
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
