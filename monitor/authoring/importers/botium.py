"""Botium's .convo.txt, with the partial convos and utterance lists that it refers to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from monitor.authoring.draft import Draft, DraftTurn, literal
from monitor.authoring.importers.botium_steps import Line, Step, StepReader
from monitor.authoring.importers.source import MAX_BYTES, Source

MAX_INCLUDE_DEPTH = 20

_SECTION = re.compile(r"^#(me|bot|begin|end|include)(?:[^\S\n]+(.*))?$", re.IGNORECASE | re.M)
_INCLUDE = "INCLUDE "
_PARTIAL, _UTTERANCES = ".pconvo.txt", ".utterances.txt"


def is_botium(source: Source) -> bool:
    return bool(_SECTION.search(source.text))


def is_part(path: Path) -> bool:
    """Only the file's name tells these from a convo and from any list of lines."""
    return path.name.lower().endswith((_PARTIAL, _UTTERANCES))


@dataclass(slots=True)
class _Convo:
    source: Source
    name: str
    description: str = ""
    steps: list[Step] = field(default_factory=list)


class Botium:
    """For all the files of one import. Partials and utterances may also lie beside a convo."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._given = [path for path in paths if is_part(path)]
        self._sources: dict[Path, Source] = {}
        self._folders: dict[Path, dict[tuple[bool, str], Source]] = {}
        self._convos: dict[Path, _Convo] = {}
        self._used: set[Path] = set()
        self._expanded = 0

    def read(self, source: Source) -> list[Draft]:
        """Read partials and utterances last: they become cases only if no convo has used them."""
        if is_part(source.path) and source.path.resolve() in self._used:
            return []
        if source.path.name.lower().endswith(_UTTERANCES):
            name, *wordings = _filled_lines(source) or [source.name]
            turns = [DraftTurn({"one_of": list(map(literal, wordings))})] if wordings else []
            return [Draft(name, turns)]
        convo = _parse(source)
        draft = Draft(convo.name, description=convo.description)
        reader = StepReader(draft, lambda name: self._utterances(source, name))
        for step in self._steps(convo, ()):
            reader.read(step)
        return [draft]

    def _steps(self, convo: _Convo, within: tuple[_Convo, ...]) -> Iterator[Step]:
        for step in convo.steps:
            if step.sender == "include":
                names = [line for line in step.lines if line.text.strip()]
            else:
                names = [line for line in step.lines if line.text.startswith(_INCLUDE)]
                own = [line for line in step.lines if not line.text.startswith(_INCLUDE)]
                if not names or any(line.text.strip() for line in own):
                    yield Step(step.source, step.sender, step.number, own, is_included=bool(within))
            for line in names:
                name = line.text.removeprefix(_INCLUDE).strip()
                partial = self._partial((*within, convo), name, line.number)
                yield from self._steps(partial, (*within, convo))

    def _partial(self, within: tuple[_Convo, ...], name: str, line: int) -> _Convo:
        here = within[-1].source
        source = self._find(within[0].source, name, is_partial=True)
        if source is None:
            raise here.error(line, f"no {_PARTIAL} file is called `{name}`; name it in the command")
        if source.path not in self._convos:
            self._convos[source.path] = _parse(source)
        partial = self._convos[source.path]
        if any(partial is outer for outer in within):
            raise here.error(line, f"`{name}` includes itself")
        if len(within) > MAX_INCLUDE_DEPTH:
            raise here.error(line, f"partials nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
        return partial

    def _utterances(self, convo: Source, name: str) -> list[str]:
        source = self._find(convo, name, is_partial=False)
        return _filled_lines(source)[1:] if source else []

    def _find(self, convo: Source, name: str, *, is_partial: bool) -> Source | None:
        folder = convo.path.parent
        if folder not in self._folders:
            beside = sorted(filter(is_part, folder.glob("*")))
            self._folders[folder] = self._index([*self._given, *beside])
        source = self._folders[folder].get((is_partial, name))
        if source:
            self._used.add(source.path.resolve())
            self._expanded += len(source.text) + 100
            if self._expanded > MAX_BYTES:
                why = f"partials and utterances expand past the limit of {MAX_BYTES >> 20} MiB"
                raise convo.error(None, why)
        return source

    def _index(self, paths: list[Path]) -> dict[tuple[bool, str], Source]:
        index = {}
        for path in paths:
            if path not in self._sources:
                self._sources[path] = Source.read(path)
            source = self._sources[path]
            name = source.text.lstrip().partition("\n")[0].strip()
            index[path.name.lower().endswith(_PARTIAL), name] = source
        return index


def _filled_lines(source: Source) -> list[str]:
    return [line.strip() for line in source.lines if line.strip()]


def _parse(source: Source) -> _Convo:
    head: list[str] = []
    steps: list[Step] = []
    for number, text in enumerate(source.lines, 1):
        if section := _SECTION.match(text.strip()):
            sender, rest = section[1].lower(), section[2]
            steps.append(Step(source, sender, number, []))
            if rest:
                steps[-1].lines.append(
                    Line(number, rest if sender == "include" else f"CHANNEL {rest}")
                )
        elif steps:
            steps[-1].lines.append(Line(number, text.rstrip()))
        elif text.strip():
            head.append(text.strip())
    if not steps:
        line = next((n for n, text in enumerate(source.lines, 1) if text.startswith("#")), None)
        raise source.error(
            line, "no section starts here or below; write `#me` or `#bot`, without a space"
        )
    return _Convo(source, head[0] if head else source.name, "\n".join(head[1:]), steps)
