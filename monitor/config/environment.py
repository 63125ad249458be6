"""`${NAME}` and `${file:PATH}` in monitor.yaml, and which of its values are secrets."""

import os
import re
from typing import Any

from monitor.config import secrets
from monitor.config.document import Document
from monitor.config.model import Location
from monitor.config.values import read_text_file

_REFERENCE = re.compile(r"\$(\$)?\{([^{}]*)\}")
_VARIABLE = re.compile(r"([A-Za-z_]\w*)(?::-(.*))?", re.DOTALL)
# Whatever else comes from the environment or a file is taken to be a secret.
_PUBLIC_KEY = re.compile(
    r"type|name|model|listen|public_url|allowed_hosts|storage|suites|timeout|concurrency|timezone"
    r"|severity|environment|language|api_version|stream|verify|\w+_file|\w*retention"
)
_ADDRESS = re.compile(r"(?:http|ws)s?://([^/?#@]*)(?:[/?#]|$)")
_PATH_OR_PLACEHOLDER = re.compile(r"^\$[.\[]|\$\{|\{\{")
_MIN_WRITTEN_SECRET = 6


def expand(document: Document) -> dict[str, Any]:
    """The document's value with references filled in. Secrets are registered on the way."""

    def visit(value: Any, where: Location, key: str) -> Any:
        if isinstance(value, dict):
            return {name: visit(item, (*where, name), name) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(item, (*where, n), key) for n, item in enumerate(value)]
        filled, from_outside = _fill(value, where, document)
        _register_secrets(filled, from_outside, where, key)
        return filled

    expanded: dict[str, Any] = visit(document.value or {}, (), "")
    return expanded


def _fill(value: str, where: Location, document: Document) -> tuple[str, list[str]]:
    """The filled value, and those of its parts that came from outside the document."""
    from_outside = []

    def fill(reference: re.Match[str]) -> str:
        if reference[1]:
            return reference[0][1:]
        try:
            text, is_from_outside = _look_up(reference[2], document)
        except ValueError as error:
            document.report(where, str(error))
            document.unfilled.add(where)
            return reference[0]
        if is_from_outside:
            from_outside.append(text)
        return text

    return _REFERENCE.sub(fill, value) if "${" in value else value, from_outside


def _register_secrets(value: str, from_outside: list[str], where: Location, key: str) -> None:
    is_public = where[-2:-1] == ("labels",) or ("vars" not in where and _PUBLIC_KEY.fullmatch(key))
    is_webhook = where[0] in ("alerts", "heartbeat") and key in ("url", "heartbeat")
    # A host and a port say where a connection failed, and a reply may hold the same digits.
    address = None if is_webhook else _ADDRESS.match(value)
    for text in () if is_public else from_outside:
        if not (address and text in address[1]) and not secrets.register_url(text):
            _register(text)
    if key != "public_url" and secrets.register_url(value, is_credential=is_webhook):
        return
    is_literal = len(value) >= _MIN_WRITTEN_SECRET and not _PATH_OR_PLACEHOLDER.search(value)
    if is_literal and secrets.is_sensitive_name(key):
        _register(value)


def _register(value: str) -> None:
    # "Bearer abc" is echoed as "abc" too.
    secrets.register(re.sub(r"^(Bearer|Basic|Token) +", "", value, flags=re.IGNORECASE))


def _look_up(reference: str, document: Document) -> tuple[str, bool]:
    """The text, and whether it came from outside the document."""
    if reference.startswith("file:"):
        path = document.origin.folder / reference.removeprefix("file:").strip()
        document.origin.files.add(path)
        return read_text_file(path), True
    variable = _VARIABLE.fullmatch(reference)
    if not variable:
        raise ValueError(
            f"`${{{reference}}}` is neither ${{NAME}} nor ${{file:PATH}}; "
            "write $${ to send these characters"
        )
    name, default = variable.groups()
    if text := os.environ.get(name, "").strip("\r\n"):
        return text, True
    if default is None:
        state = "empty" if name in os.environ else "not set"
        raise ValueError(f"the environment variable `{name}` is {state}")
    return default, False
