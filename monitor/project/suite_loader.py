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
# What the cases of a suite can refer to.
_SHARED = ("bot", "vars", "conditions")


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
    if written.get("cases") == []:
        document.report(("cases",), "`cases` is empty")
    if file is None:
        shared_keys = {key: written[key] for key in _SHARED if key in written}
        file, settings = document.validate(SuiteFile, {**shared_keys, "cases": []}), None
    if file is None:
        return []

    name = file.name or document.path.stem
    shared = around.variables | _templated(document, file.vars, ("vars",))
    rows = _rows(document, cases, shared)
    bots = _bots(document, file, around)
    for bot in bots:
        _check_references(document, file, rows, References(around, bot))
    if settings is None:
        return []

    redact = (settings.redact or Redact()) | (file.redact or Redact())
    own = file.regression or settings.regression
    overrides = {key: getattr(own, key) for key in own.model_fields_set}
    regression = settings.regression.model_copy(update=overrides)
    for_all = fingerprint(written.get("conditions"), file.vars)
    of_case = {n: fingerprint(for_all, *map(written_cases[n].get, _BEHAVIOUR)) for n in cases}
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
                fingerprint(of_case[row.position], row.own) if row.own else of_case[row.position],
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
        # A column that some rows lack is a typo, unless `vars` has a default for it.
        columns = dict.fromkeys(
            key
            for own in case.examples or ()
            for key in own
            if key not in of_case and key != "name"
        )
        for m, (name, own) in enumerate(case.rows()):
            where: Location = ("cases", n, "examples", m) if case.examples else ("cases", n, "name")
            if name in rows:
                fix = "give each row its own `name`" if case.examples else "rename one"
                document.report(where, f"two cases are called `{name}`; {fix}")
            if lacking := next((column for column in columns if column not in own), None):
                fix = "add it, or give it a default under `vars`"
                document.report(where, f"this row has no `{lacking}`, which another has; {fix}")
            variables = of_case | _templated(document, own, where) if own else of_case
            rows[name] = _Row(n, name, case, own, variables)
    return list(rows.values())


def _templated(document: Document, values: dict[str, Any], where: Location) -> dict[str, Any]:
    """A suite's variables may use the built-in ones, as in `test+{{ unique }}@example.com`."""
    parsed = dict(values)
    for name, value in values.items():
        if isinstance(value, str) and "{{" in value:
            try:
                parsed[name] = Template(value)
                if used := min(parsed[name].names - BUILT_IN_VARIABLES, default=None):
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
    by_case: dict[int, list[_Row]] = {}
    for row in rows:
        by_case.setdefault(row.position, []).append(row)
    for position, of_case in by_case.items():
        case = of_case[0].case
        given = BUILT_IN_VARIABLES.union(of_case[0].variables, *(row.own for row in of_case))
        if not all("name" in row.variables for row in of_case):
            given -= {"name"}
        for where, why in references.in_case(case, given):
            document.report(("cases", position, *where), why)
        if file.conditions:
            known = set(given).union(case.turns[0].capture, *(s.capture for s in case.setup))
            for where, why in references.in_conditions(file.conditions, known):
                document.report(where, why)
