"""Recognises each file's format from its content, and reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.authoring.draft import Draft
from monitor.authoring.importers.botium import Botium, is_botium, is_part
from monitor.authoring.importers.json_files import is_json, read_json
from monitor.authoring.importers.rasa_e2e import is_rasa_e2e, read_rasa_e2e
from monitor.authoring.importers.source import Source, Speakers
from monitor.authoring.importers.table import find_header, read_table
from monitor.authoring.importers.transcript import has_speaker, read_transcript
from monitor.config.problems import ConfigError, Problem
from monitor.records.text import one_line

_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".yml", ".yaml")
_MAX_NAME = 180
_HEADERS = "`role,text` or `user,bot`"


@dataclass(frozen=True, slots=True)
class Imported:
    path: Path
    drafts: list[Draft]


def read_files(paths: Sequence[Path], speakers: Speakers) -> list[Imported]:
    """Raises ConfigError with the problems of all the files."""
    files = sorted({file.resolve(): file for file in _files(paths)}.values(), key=is_part)
    botium = Botium(files)
    imported, problems = [], list[Problem]()
    for path in files:
        try:
            drafts = _read(Source.read(path), botium, speakers)
            imported.append(Imported(path, [d for d in drafts if d.turns or d.notes]))
            if not (is_part(path) or imported[-1].drafts):
                problems.append(Problem(path, None, "there is no conversation in it"))
        except ConfigError as error:
            problems += error.problems
    if problems:
        raise ConfigError(problems)
    return imported


def name_apart(drafts: Iterable[Draft], name: str | None = None) -> None:
    """Gives each case a valid name of its own: `name`, `name-2`, `name-3`."""
    taken: set[str] = set()
    last: Counter[str] = Counter()
    for draft in drafts:
        line = one_line(name or draft.name, _MAX_NAME)
        draft.name = base = "".join(filter(str.isprintable, line)).strip() or "imported"
        while draft.name in taken:
            last[base] += 1
            draft.name = f"{base}-{last[base] + 1}"
        taken.add(draft.name)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            inside = (file for file in sorted(path.rglob("[!.]*")) if file.is_file())
            yield from (file for file in inside if file.suffix.lower() in _SUFFIXES)
        else:
            yield path


def _read(source: Source, botium: Botium, speakers: Speakers) -> list[Draft]:
    if not source.text.strip():
        raise source.error(None, "the file is empty")
    if is_part(source.path):
        return botium.read(source)
    if is_json(source):
        return read_json(source, speakers)
    if is_rasa_e2e(source):
        return read_rasa_e2e(source)
    if is_botium(source):
        return botium.read(source)
    source = source.tidied()
    name = source.path.name.lower()
    is_table = name.endswith((".csv", ".tsv"))
    header = find_header(source)
    # In a transcript, "Bot: Give me your name, question, date" is no header.
    if header and (is_table or not has_speaker(source.lines[: header.line], speakers)):
        return read_table(source, header, speakers)
    if name.endswith((".yml", ".yaml")):  # whose `user:` keys look like a transcript
        raise source.error(None, "this YAML has no `test_cases`, as Rasa's end-to-end tests have")
    if not has_speaker(source.lines, speakers):
        # It is in no known format. Its name tells which reader can say best what is wrong.
        if is_table:
            raise source.error(1, f"no header names the columns; start with a row like {_HEADERS}")
        if name.endswith((".json", ".jsonl")):
            return read_json(source, speakers)
        if name.endswith(".convo.txt"):
            return botium.read(source)
    return read_transcript(source, speakers)
