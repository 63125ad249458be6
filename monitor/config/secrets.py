"""The secrets that this process knows, and their removal from any text that leaves it.

They are kept for the whole process, and across reloads: any log line may quote any of them,
also one that has since been rotated.
"""

import json
import re
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "[secret]"
MIN_LENGTH = 4

_SENSITIVE_NAME = re.compile(
    r"authorization|secret|passw|credential|bearer|cookie|dsn|(token|key|\bpin|_pin|\bsig)$",
    re.IGNORECASE,
)
_URL = re.compile(r"(\w[\w+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
_TOKEN_LIKE = re.compile(r"(?=.*\d|.+[A-Z]).{8,}|.{20,}")

_known: frozenset[str] = frozenset()


def is_sensitive_name(name: str) -> bool:
    """Whether a key, header or query parameter of this name holds a secret."""
    return bool(_SENSITIVE_NAME.search(name))


def register(secret: str) -> None:
    """From now on, `scrub` removes this value, also where it is URL- or JSON-escaped."""
    global _known
    if len(secret) >= MIN_LENGTH and secret not in _known:
        _known |= spellings(secret)


def register_url(url: str) -> bool:
    """Register the parts of a URL that may grant access. False if it is not a URL."""
    parts = _URL.match(url)
    if not parts:
        return False
    scheme, userinfo, host, path, query = (part or "" for part in parts.groups())
    user, _, password = userinfo.partition(":")
    pairs = [pair.partition("=") for pair in query.split("&")]
    named = [password, *(value for name, _, value in pairs if is_sensitive_name(name))]
    unnamed = [user, *path.split("/"), *(value for _, _, value in pairs)]
    if not scheme.startswith(("http", "ws", "postgres")):
        unnamed.append(host)  # notification URLs put a token where the host would be
    for part in named + [part for part in unnamed if _TOKEN_LIKE.fullmatch(part)]:
        if "{{" not in part:
            register(part)
            register(unquote(part))
    return True


def scrub(text: str) -> str:
    return any_of(_known).sub(MASK, text) if _known else text


def any_known() -> bool:
    return bool(_known)


def spellings(value: str) -> frozenset[str]:
    """The forms in which a value turns up when a server echoes it."""
    escaped = (json.dumps(value, ensure_ascii=flag)[1:-1] for flag in (True, False))
    raw = value.encode(errors="replace")
    return frozenset({value, quote(raw, safe=""), quote_plus(raw), *escaped})


@lru_cache(maxsize=4)
def any_of(values: frozenset[str]) -> re.Pattern[str]:
    """Finds any of the values; a short one only as a whole word, or ordinary words would vanish."""
    ordered = sorted(values, key=len, reverse=True)
    return re.compile(
        "|".join(
            re.escape(value)
            if len(value) >= 8
            else rf"{re.escape(value)}(?<![^\W_].{{{len(value)}}})(?![^\W_])"
            for value in ordered
        )
    )
