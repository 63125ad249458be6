"""A file to import, and who is who in it."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from monitor.config.matchers import fold
from monitor.config.problems import ConfigError, Problem

MAX_BYTES = 8 * 2**20

Role = Literal["user", "bot", "other"]

_ROLES: dict[Role, str] = {
    "user": "user customer client human caller visitor guest me you u q question kunde nutzer "
    "benutzer",
    "bot": "bot chatbot assistant agent ai model gpt chatgpt b a answer assistent",
    "other": "system developer tool function",
}
_FENCED = re.compile(r"(?P<above>\s*+```\w*\n)(?P<inside>.*\n)```\s*+", re.DOTALL)  # as in Markdown
_INVISIBLE = re.compile("\x1b\\[[0-9;]{0,40}m|[\x00\u200b\u200e\u200f]")
_BINARY = {b"PK\x03\x04": "a workbook or an archive", b"\xd0\xcf\x11\xe0": "an Office file"}


class Speakers:
    def __init__(self, users: Iterable[str] = (), bots: Iterable[str] = ()) -> None:
        self._roles = {name: role for role, names in _ROLES.items() for name in names.split()}
        self._roles |= {fold(name).rstrip(".:"): "user" for name in users}
        self._roles |= {fold(name).rstrip(".:"): "bot" for name in bots}

    def role(self, name: str) -> Role | None:
        return self._roles.get(fold(name).rstrip(".:"))


def unknown_speaker(name: str) -> str:
    return f"who is `{name}`? Say so with --user-label or --bot-label"


@dataclass(frozen=True)
class Source:
    path: Path
    text: str  # with \n for every line ending

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Raises ConfigError."""
        blank = cls(path, "")
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise blank.error(None, f"cannot be read: {error.strerror}") from None
        if len(content) > MAX_BYTES:
            raise blank.error(None, f"larger than the limit of {MAX_BYTES >> 20} MiB; split it")
        if kind := _BINARY.get(content[:4]):
            raise blank.error(None, f"this is {kind}; save it as CSV or text in UTF-8")
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise blank.error(line, "this is not UTF-8; save the file as UTF-8") from None
        # Files that were joined have a byte-order mark at each joint.
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
        if fenced := _FENCED.fullmatch(text := text.removesuffix("\x1a")):
            text = "\n" * fenced["above"].count("\n") + fenced["inside"]
        return cls(path, text)

    def tidied(self) -> "Source":
        """Without what copying from a terminal, a web page or a word processor leaves in a text."""
        text = _INVISIBLE.sub("", self.text).replace("\xa0", " ").replace("\u202f", " ")
        return Source(self.path, unicodedata.normalize("NFC", text))

    @property
    def name(self) -> str:
        return self.path.stem.removesuffix(".convo").removesuffix(".pconvo")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def error(self, line: int | None, message: str) -> ConfigError:
        return ConfigError([Problem(self.path, line, message)])
