"""`${NAME}` and `${file:PATH}` in monitor.yaml, and which of its values are secrets."""

import os
import re
from typing import Any

from monitor.config import secrets
from monitor.config.document import Document
from monitor.config.model import Location

_REFERENCE = re.compile(r"\$(\$)?\{([^{}]*)\}")
_VARIABLE = re.compile(r"([A-Za-z_]\w*)(?::-(.*))?", re.DOTALL)
# Whatever else comes from the environment or a file is taken to be a secret.
_PUBLIC_KEY = re.compile(
    r"type|name|model|listen|public_url|allowed_hosts|storage|suites|timeout|concurrency|timezone"
    r"|severity|environment|language|api_version|stream|verify|\w+_file|\w*retention"
)
_MIN_WRITTEN_SECRET = 6


def expand(document: Document) -> dict[str, Any]:
    """The document's value with references filled in. Secrets are registered on the way."""

    def visit(value: Any, where: Location, key: str) -> Any:
        if isinstance(value, dict):
            return {name: visit(item, (*where, name), name) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(item, (*where, n), key) for n, item in enumerate(value)]
        public = where[-2:-1] == ("labels",) or ("vars" not in where and _PUBLIC_KEY.fullmatch(key))

        def fill(reference: re.Match[str]) -> str:
            if reference[1]:
                return reference[0][1:]
            try:
                text, from_outside = _look_up(reference[2], document)
            except ValueError as error:
                document.report(where, str(error))
                document.unfilled.add(where)
                return reference[0]
            if from_outside and not public and not secrets.register_url(text):
                _register(text)
            return text

        if "${" in value:
            value = _REFERENCE.sub(fill, value)
        is_url = key != "public_url" and secrets.register_url(value)
        is_literal = len(value) >= _MIN_WRITTEN_SECRET and not re.search(
            r"^\$[.\[]|\$\{|\{\{", value
        )
        if is_literal and not is_url and secrets.is_sensitive_name(key):
            _register(value)
        return value

    expanded: dict[str, Any] = visit(document.value or {}, (), "")
    return expanded


def _register(value: str) -> None:
    # "Bearer abc" is echoed as "abc" too.
    secrets.register(re.sub(r"^(Bearer|Basic|Token) +", "", value, flags=re.IGNORECASE))


def _look_up(reference: str, document: Document) -> tuple[str, bool]:
    """The text, and whether it came from outside the document."""
    if reference.startswith("file:"):
        path = document.origin.folder / reference.removeprefix("file:").strip()
        document.origin.files.add(path)
        try:
            text = path.read_text("utf-8-sig").strip()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "it is not UTF-8")
            raise ValueError(f"`{path}` cannot be read: {cause}") from None
        if not text:
            raise ValueError(f"`{path}` is empty")
        return text, True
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
