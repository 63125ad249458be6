"""Adds cases to a suite file, and changes nothing else in it."""

import codecs
import errno
import fcntl
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from monitor.authoring.draft import AuthoringError, Draft
from monitor.authoring.target import surroundings
from monitor.authoring.yaml_text import case_yaml, inline
from monitor.config.document import MAX_FILE_BYTES, Document
from monitor.config.problems import ConfigError
from monitor.config.reader import Loader, YamlError, YamlReader
from monitor.project.project import Project
from monitor.project.suite import SuiteFile
from monitor.project.suite_loader import load_suite

# A file that is mounted into a container by itself cannot be replaced either.
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_NEWLINE = re.compile(r"\r\n|\r|\n")


class ReadOnlyError(AuthoringError):
    """Offer `case_yaml` to copy instead."""


class DuplicateNameError(AuthoringError):
    pass


class Added(NamedTuple):
    line: int  # where `text` starts in the file
    text: str


def is_writable(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    folder = next(parent for parent in real.parents if os.path.exists(parent))  # noqa: PTH110
    if not os.access(folder, os.W_OK):
        return False
    # Root may write to anything, but a file marked read-only is meant to stay as it is.
    return not real.exists() or (os.access(real, os.W_OK) and bool(real.stat().st_mode & 0o222))


def append_cases(
    path: Path, drafts: Sequence[Draft], project: Project | None = None, bot: str | None = None
) -> Added:
    """Creates the file if there is none. Blocks, so keep it off the event loop.

    Raises AuthoringError, and then the file is as it was. With `project`, the result is also
    checked against monitor.yaml, and `bot` has to be one of the suite's.
    """
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise AuthoringError(f"{path}: the name of a suite file ends in .yaml or .yml")
    real = Path(os.path.realpath(path))
    try:
        if not is_writable(real):
            raise ReadOnlyError(f"{path} is read-only")
        real.parent.mkdir(parents=True, exist_ok=True)
        with _locked(real.parent):
            content, added = _extended(path, _read(real), drafts, bot)
            _validate(Document(path, content), project, bot)
            _replace(real, content)
        return added
    except OSError as error:
        if error.errno in _READ_ONLY:
            raise ReadOnlyError(f"{path} is read-only") from None
        raise AuthoringError(f"{path}: cannot be written: {error.strerror}") from None


def _read(path: Path) -> bytes:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)
    return b""


def _extended(
    path: Path, old: bytes, drafts: Sequence[Draft], bot: str | None
) -> tuple[bytes, Added]:
    if len(old) > MAX_FILE_BYTES:
        raise AuthoringError(str(ConfigError(Document(path, old).problems)))
    written = _value(path, old)
    encoding = _UTF_16.get(old[:2], "utf-8")
    text = old.decode(encoding)
    newline = found[0] if (found := _NEWLINE.search(text)) else "\n"
    if text.strip("\ufeff") and not text.endswith(("\n", "\r")):
        text += newline
        written = _value(path, text.encode())
    cases = written.get("cases") or []
    _refuse_duplicates(path, cases, drafts)

    lines = text.splitlines(keepends=True)
    at, indent = _make_room(path, lines, next(yaml.compose_all(text, Loader), None))
    added = "\n".join(case_yaml(draft, indent) for draft in drafts)
    lead = "\n" * bool(cases)
    if "cases" not in written:
        lead = f"bot: {inline(bot or '')}\n" * bool(bot and not written) + "cases:\n"
    lines.insert(at, (lead + added).replace("\n", newline))
    new = "".join(lines).encode(encoding)

    result = _value(path, new)
    kept = result | {"cases": (result.get("cases") or [])[: len(cases)]}
    if written and kept != written | {"cases": cases}:
        raise AuthoringError(f"{path}: a case cannot be added here without changing the others")
    return new, Added(at + 1 + lead.count("\n"), added)


def _value(path: Path, content: bytes) -> dict[str, Any]:
    try:
        value = YamlReader(content).read() or {}
    except YamlError as error:
        raise AuthoringError(f"{path}:{error.line}: {error}") from None
    if not isinstance(value, dict) or not isinstance(value.get("cases") or [], list):
        raise AuthoringError(f"{path}: this is not a suite, which has a list of `cases`")
    return value


def _refuse_duplicates(path: Path, cases: list[Any], drafts: Sequence[Draft]) -> None:
    taken = {str(case.get("name")) for case in cases if isinstance(case, dict)}
    for draft in drafts:
        if draft.turns and draft.name in taken:
            raise DuplicateNameError(f"{path} already has a case called `{draft.name}`")


def _make_room(path: Path, lines: list[str], root: Any) -> tuple[int, int]:
    """The line before which new cases go, and their indentation. Removes an empty `[]`."""
    if not isinstance(root, yaml.MappingNode):
        return len(lines), 2
    keys = [key.value for key, _ in root.value]
    if "cases" not in keys and not root.flow_style:
        return root.end_mark.line, 2
    n = keys.index("cases") if "cases" in keys else 0
    key, cases = root.value[n]
    start, end = cases.start_mark, cases.end_mark
    is_block = isinstance(cases, yaml.SequenceNode) and not cases.flow_style
    if root.flow_style or (not is_block and (cases.value or start.line != end.line)):
        raise AuthoringError(
            f"{path}:{key.start_mark.line + 1}: to add to `cases`, write it without brackets, "
            "with `- ` before each case"
        )
    at = (root.value[n + 1][0].start_mark if n + 1 < len(keys) else root.end_mark).line
    # A comment at the left edge belongs to what follows.
    while not lines[at - 1].strip() or (lines[at - 1].startswith("#") and n + 1 < len(keys)):
        at -= 1
    if is_block:
        first = next(line for line in lines[start.line :] if line.lstrip().startswith("-"))
        return at, first.index("-")
    line = lines[start.line]
    shift = line.startswith("\ufeff")  # YAML gives that no column
    lines[start.line] = line[: start.column + shift].rstrip(" ") + line[end.column + shift :]
    return at, key.start_mark.column + 2


def _validate(document: Document, project: Project | None, bot: str | None) -> None:
    path = document.path
    suites = []
    if project:
        suites = load_suite(document, surroundings(project), project.settings)
    elif document.value:
        document.validate(SuiteFile, document.value)
    if document.problems:
        raise AuthoringError(
            f"{path} is unchanged, as it would not be valid:\n{ConfigError(document.problems)}"
        )
    if suites and bot and bot not in (bots := [suite.bot for suite in suites]):
        raise AuthoringError(f"{path} is a suite for `{'`, `'.join(bots)}`, not for `{bot}`")
    for suite in suites:
        other = project and project.suite(*suite.key)
        if other and other.path.resolve() != path.resolve():
            raise AuthoringError(f"{other.path} is called `{suite.name}` too; choose another file")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Of two saves at once, neither may be lost. The file is replaced, so lock its folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no such locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _replace(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                old = path.stat()
                for owner in (-1, old.st_uid):  # anyone may keep a group of theirs; root, the owner
                    with suppress(PermissionError):
                        os.fchown(file.fileno(), owner, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
