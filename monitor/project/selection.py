"""Choosing cases by bot, suite, case and tag."""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from monitor.config.model import unknown
from monitor.runner.script import Script


class NothingSelectedError(Exception):
    pass


def select(
    scripts: list[Script],
    *,
    bots: Sequence[str] = (),
    suites: Sequence[str] = (),
    cases: Sequence[str] = (),
    tags: Sequence[str] = (),
) -> list[Script]:
    """Each filter takes names or patterns with `*`. One that matches nothing is an error."""
    filters: list[tuple[str, Sequence[str], Callable[[Script], Iterable[str]]]] = [
        ("bot", bots, lambda script: [script.key.bot]),
        ("suite", suites, lambda script: [script.key.suite]),
        ("case", cases, lambda script: [script.key.case, script.case.name]),
        ("tag", tags, lambda script: script.tags),
    ]
    for what, patterns, names_of in filters:
        if not patterns:
            continue
        known = list(dict.fromkeys(name for script in scripts for name in names_of(script)))
        wanted: set[str] = set()
        for pattern in patterns:
            literal_brackets = pattern.replace("[", "[[]")
            matching = [name for name in known if fnmatchcase(name, literal_brackets)]
            if not matching:
                raise NothingSelectedError(unknown(what, pattern, known))
            wanted.update(matching)
        scripts = [script for script in scripts if not wanted.isdisjoint(names_of(script))]
    return scripts
