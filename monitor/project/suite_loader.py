"""One suite file to one Suite for each of its bots."""

from typing import Any, NamedTuple

from monitor.config.document import Document
from monitor.config.model import Location, unknown
from monitor.config.templates import Template
from monitor.project.references import References, Surroundings
from monitor.project.settings import Settings
from monitor.project.suite import Suite, SuiteFile
from monitor.records.plays import CaseKey
from monitor.runner.cases import BUILT_IN_VARIABLES, Case
from monitor.runner.redaction import Redact
from monitor.runner.script import Script, fingerprint

# What a case's pass rate depends on. Editing anything else keeps its baseline.
_BEHAVIOUR = ("turns", "vars", "persona", "setup")


def load_suite(document: Document, around: Surroundings, settings: Settings | None) -> list[Suite]:
    """Problems go to `document`. With faulty `settings` (None), the file is only checked."""
    written = document.value
    if written is None:
        return []
    # Each case is validated alone, so that a fault in one hides nothing in the others.
    written_cases = written.get("cases")
    if isinstance(written_cases, list):
        file = document.validate(SuiteFile, {**written, "cases": []})
    else:
        file, written_cases = document.validate(SuiteFile, written), []
    cases = {
        n: case
        for n, each in enumerate(written_cases)
        if (case := document.validate(Case, each, ("cases", n)))
    }
    if file is None:
        return []
    if not written_cases:
        document.report(("cases",), "`cases` is empty")

    name = file.name or document.path.stem
    shared = around.variables | _templated(document, file.vars, ("vars",))
    rows = _rows(document, cases, shared)
    bots = _bots(document, file, around)
    for bot in bots:
        _check_references(document, file, rows, References(around, bot))
    if settings is None:
        return []

    redact = (settings.redact or Redact()) | (file.redact or Redact())
    overrides = file.regression.model_dump(exclude_unset=True) if file.regression else {}
    regression = settings.regression.model_copy(update=overrides)
    for_all = fingerprint(written.get("conditions"), file.vars)
    suites = []
    for bot in bots:
        scripts = [
            Script(
                CaseKey(bot, name, row.name),
                row.case,
                file.conditions,
                row.variables,
                frozenset(file.tags + row.case.tags),
                file.timezone,
                redact,
                fingerprint(for_all, row.own, *map(written_cases[row.position].get, _BEHAVIOUR)),
            )
            for row in rows
        ]
        suites.append(Suite(bot, name, document.path, file, regression, scripts))
    return suites


class _Row(NamedTuple):
    position: int  # of its case in the file
    name: str
    case: Case
    own: dict[str, Any]
    variables: dict[str, Any]


def _rows(document: Document, cases: dict[int, Case], shared: dict[str, Any]) -> list[_Row]:
    rows: dict[str, _Row] = {}
    for n, case in cases.items():
        of_case = shared | _templated(document, case.vars, ("cases", n, "vars"))
        for m, (name, own) in enumerate(case.rows()):
            where: Location = ("cases", n, "examples", m) if case.examples else ("cases", n, "name")
            if name in rows:
                fix = "give each row its own `name`" if case.examples else "rename one"
                document.report(where, f"two cases are called `{name}`; {fix}")
            rows[name] = _Row(n, name, case, own, of_case | _templated(document, own, where))
    return list(rows.values())


def _templated(document: Document, values: dict[str, Any], where: Location) -> dict[str, Any]:
    """A suite's variables may use the built-in ones, as in `test+{{ unique }}@example.com`."""
    parsed = dict(values)
    for name, value in values.items():
        if isinstance(value, str) and "{{" in value:
            try:
                parsed[name] = Template(value)
                for used in sorted(parsed[name].names - BUILT_IN_VARIABLES):
                    raise ValueError(unknown("built-in variable", used, sorted(BUILT_IN_VARIABLES)))
            except ValueError as error:
                document.report((*where, name), str(error))
    return parsed


def _bots(document: Document, file: SuiteFile, around: Surroundings) -> list[str]:
    if not file.bot and len(around.bots) > 1:
        document.report((), f"`bot` is missing; choose from: {', '.join(around.bots)}")
        return []
    for n, name in enumerate(file.bot):
        if around.bots and name not in around.bots:
            document.report(("bot", n), unknown("bot", name, around.bots))
    return [name for name in dict.fromkeys(file.bot or around.bots) if name in around.bots]


def _check_references(
    document: Document, file: SuiteFile, rows: list[_Row], references: References
) -> None:
    checked = set()
    for row in rows:
        given = BUILT_IN_VARIABLES.union(row.variables)
        if (row.position, given) in checked:
            continue
        checked.add((row.position, given))
        for where, why in references.in_case(row.case, given):
            document.report(("cases", row.position, *where), why)
        known = set(given).union(row.case.turns[0].capture, *(s.capture for s in row.case.setup))
        for where, why in references.in_conditions(file.conditions, known):
            document.report(where, why)
