"""Reads a curl command, as browsers copy it for bash or for Windows' cmd. It is never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from monitor.authoring.draft import AuthoringError

MAX_LENGTH = 2**20

# shlex knows neither $'...', which browsers write, nor a backslash that ends a line.
_PIECE = re.compile(
    r"""(?P<gap>(?:\s|\\[ \t]*\n|(?<=\s)#[^\n]*+)++)|(?P<fence>(?<=\n)```)"""
    r"""|(?P<end>[|;&>])|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'"""
    r"""|'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<escaped>.)"""
    r"""|(?P<bare>[^\s'"\\])|(?P<unclosed>.)""",
    re.DOTALL,
)
_ANSI_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([0-7]{3})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}

_SHORT = {
    "-H": "--header", "-X": "--request", "-d": "--data", "-b": "--cookie", "-u": "--user",
    "-A": "--user-agent", "-e": "--referer", "-x": "--proxy", "-k": "--insecure", "-G": "--get",
    "-m": "--max-time", "-o": "--output", "-F": "--form", "-E": "--cert",
}  # fmt: skip
_AS_HEADER = {"--cookie": "Cookie", "--user-agent": "User-Agent", "--referer": "Referer"}
_DATA = ("--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_SETTINGS = ("--url", "--request", "--user", "--proxy", "--cacert", "--cert", "--key")
_IGNORED_WITH_VALUE = ("--max-time", "--connect-timeout", "--output", "--retry")
_START = re.compile(r"^[ \t]*+(?:\$ )?(?=curl(?:\.exe)?\s)", re.IGNORECASE | re.MULTILINE)
_IGNORED_LETTERS = re.compile(r"^-[sSiLvNfg]+")
_IGNORED = re.compile(
    r"-|--(compressed|silent|show-error|include|location|verbose|no-buffer|globoff"
    r"|fail(-with-body)?|http[\d.]+)"
)


class UnfinishedError(AuthoringError):
    """More lines may complete the command."""


@dataclass
class Curl:
    headers: dict[str, str] = field(default_factory=dict)
    data: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # by their long names, `--url` too


def parse_curl(command: str) -> Curl:
    if len(command) > MAX_LENGTH:
        raise AuthoringError(f"the command is longer than the limit of {MAX_LENGTH:,} characters")
    command = re.sub(r"\r\n?", "\n", command)
    if not (start := _START.search(command)):
        raise AuthoringError(
            "this is not a curl command; in the browser's network tab, right-click the request "
            'and choose "Copy as cURL"'
        )
    curl, words = Curl(), _words(command[start.end() :].strip())
    next(words)
    for word in words:
        if not word.startswith("-"):
            if curl.options.setdefault("--url", word) != word:
                raise AuthoringError(
                    "this is more than one request, or a value lacks its straight quotation marks"
                )
        elif not _IGNORED.fullmatch(word := _IGNORED_LETTERS.sub("-", word)):
            option = word if word.startswith("--") else _SHORT.get(word[:2], word[:2])
            attached = "" if word.startswith("--") else word[2:]
            if option in ("--insecure", "--get"):
                curl.options[option] = ""
            else:
                _take(curl, option, attached or next(words, None))
    if "--url" not in curl.options:
        raise AuthoringError("the curl command has no URL")
    return curl


def _take(curl: Curl, option: str, value: str | None) -> None:
    if option not in ("--header", *_AS_HEADER, *_DATA, *_SETTINGS, *_IGNORED_WITH_VALUE):
        raise AuthoringError(f"curl's `{option.partition('=')[0]}` is not supported; take it out")
    if value is None:
        raise AuthoringError(f"curl's `{option}` lacks its value")
    if option == "--header":
        name, _, text = value.partition(":")
        if name and text.strip():
            curl.headers[name.strip()] = text.strip()
    elif option in _AS_HEADER:
        curl.headers[_AS_HEADER[option]] = value
    elif option == "--data-urlencode":
        name, equals, text = value.partition("=")
        curl.data.append(name + equals + quote(text, safe=""))
    elif option in _DATA:
        if value.startswith("@"):
            raise AuthoringError("the body is in a file; put it into the command")
        curl.data.append(value)
    elif option in _SETTINGS:
        curl.options[option] = value


def _words(command: str) -> Iterator[str]:
    if command.endswith(("\\", "^")):
        raise UnfinishedError("the curl command ends in the middle")
    if re.match(r'\S+\s+(--url\s+)?\^"', command) or " ^\n" in command:
        # cmd takes away its carets before curl sees the line.
        command = re.sub(r"\^\n(\n?)|\^(.)", lambda found: found[2] or found[1], command)
    word: list[str] = []
    for piece in _PIECE.finditer(command):
        kind = str(piece.lastgroup)
        if kind == "unclosed":
            raise UnfinishedError("a quotation mark in the curl command is never closed")
        if kind in ("end", "fence") and not (
            word and piece[0] == "&"
        ):  # which an unquoted URL may hold
            break
        if kind == "gap":
            yield from ["".join(word)] * bool(word)
            word = []
        elif kind == "ansi":
            text = _ANSI_ESCAPE.sub(_unescaped, piece[kind])
            word.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        elif kind == "double":
            word.append(re.sub(r'\\([$`"\\])', r"\1", piece[kind]))
        else:
            word.append(piece[kind])
    yield from ["".join(word)] * bool(word)


def _unescaped(found: re.Match[str]) -> str:
    if found[4]:
        return _CONTROLS.get(found[4], found[4])
    return chr(int(found[3], 8) if found[3] else int(found[1] or found[2], 16))
