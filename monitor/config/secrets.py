"""The secrets that this process knows, and their removal from any text that leaves it.

They are kept for the whole process, and across reloads: any log line may quote any of them,
also one that has since been rotated. Tokens come and go for months, so of those that are no
longer in use only the latest are kept.
"""

import json
import re
import weakref
from collections import deque
from functools import lru_cache
from itertools import pairwise
from urllib.parse import quote, quote_plus, unquote

import orjson

MASK = "[secret]"
MIN_LENGTH = 4

_SENSITIVE_NAME = re.compile(
    r"authorization|secret|passw|credential|bearer|cookie|dsn"
    r"|(token|key|\bauth|\bpin|_pin|\bsig)$",
    re.IGNORECASE,
)
_URL = re.compile(r"(\w[\w+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
_TOKEN_LIKE = re.compile(r"(?=.*\d|.+[A-Z]).{8,}|.{20,}")

# Names of products, methods, models and versions can look like tokens, and replies repeat them.
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]{1,9}[A-Z][a-z]{1,9}")
_NAMES_NO_SECRET = re.compile(r"deployments|models?|(api[-_])?version", re.IGNORECASE)
_MIN_SECRET_PATH = 10
_LONG = 100  # characters, as in the signed tokens that a file is rotated to every hour
_MAX_LONG = 1000
_MAX_SPENT = 256

_known: frozenset[str] = frozenset()
_long: dict[str, frozenset[str]] = {}  # the one that was registered last comes last
_in_use: list[tuple[weakref.ref[object], frozenset[str]]] = []
_spent: deque[frozenset[str]] = deque(maxlen=_MAX_SPENT)
# Long secrets and tokens are looked for one by one, so that a new one compiles no pattern.
_literals: tuple[str, ...] = ()


def is_sensitive_name(name: str) -> bool:
    """Whether a key, header or query parameter of this name holds a secret."""
    return bool(_SENSITIVE_NAME.search(name))


def register(secret: str) -> None:
    """From now on, `scrub` removes this value, also where it is URL- or JSON-escaped."""
    global _known
    if len(secret) >= _LONG:
        is_new = secret not in _long
        _long[secret] = spellings(secret) if is_new else _long.pop(secret)
        if len(_long) > _MAX_LONG:
            del _long[next(iter(_long))]
        if is_new:
            _list_literals()
    elif len(secret) >= MIN_LENGTH and secret not in _known:
        _known |= spellings(secret)


def register_while(owner: object, token: str) -> None:
    """Like `register`, for a token that is of no use once `owner` is gone."""
    if len(token) >= MIN_LENGTH:
        states = [(ref, spelt, ref() is None) for ref, spelt in _in_use]
        _spent.extend(spelt for _, spelt, is_gone in states if is_gone)
        _in_use[:] = [(ref, spelt) for ref, spelt, is_gone in states if not is_gone]
        _in_use.append((weakref.ref(owner), spellings(token)))
        _list_literals()


def _list_literals() -> None:
    global _literals
    spelt = frozenset[str]().union(*_long.values(), *_spent, *(each for _, each in _in_use))
    _literals = tuple(sorted(spelt, key=len, reverse=True))


def register_url(url: str, *, is_credential: bool = False) -> bool:
    """Register the parts of a URL that may grant access. False if it is not a URL.

    A webhook's URL is a credential, so its whole path and query count, whatever they look like.
    """
    parts = _URL.match(url)
    if not parts:
        return False
    scheme, userinfo, host, path, query = (part or "" for part in parts.groups())
    user, _, password = userinfo.partition(":")
    pairs = [pair.partition("=")[::2] for pair in query.split("&")]
    secret = [password, *(value for name, value in pairs if is_sensitive_name(name))]
    if is_credential:
        secret += [part for part in (path, query) if len(part) >= _MIN_SECRET_PATH]
    labelled = [("", user), *pairwise(path.split("/")), *pairs]
    if not scheme.startswith(("http", "ws", "postgres")):
        labelled.append(("", host))  # notification URLs put a token where the host would be
    for part in secret + [part for label, part in labelled if _looks_like_token(label, part)]:
        if "{{" not in part:
            register(part)
            register(unquote(part))
    return True


def _looks_like_token(label: str, part: str) -> bool:
    """`label` is a parameter's name, or the segment before this one in a path."""
    is_name = _NAMES_NO_SECRET.fullmatch(label) or _CAMEL_CASE.fullmatch(part)
    return bool(_TOKEN_LIKE.fullmatch(part)) and (not is_name or is_sensitive_name(part))


def scrub(text: str) -> str:
    for literal in _literals:
        if literal in text:
            text = text.replace(literal, MASK)
    return any_of(_known).sub(MASK, text) if _known else text


def any_known() -> bool:
    return bool(_known or _literals)


def may_be_in(value: object) -> bool:
    """False only if `scrub` would change no text in this record or JSON value. It is quicker."""
    try:
        whole = orjson.dumps(value).decode()
    except TypeError:
        return True
    return any(secret in whole for secret in _inside_json(_known, _literals))


@lru_cache(maxsize=1)
def _inside_json(known: frozenset[str], literals: tuple[str, ...]) -> list[str]:
    return [json.dumps(secret, ensure_ascii=False)[1:-1] for secret in (*known, *literals)]


def spellings(value: str) -> frozenset[str]:
    """The forms in which a value turns up when a server echoes it."""
    in_json = [json.dumps(value, ensure_ascii=flag)[1:-1] for flag in (True, False)]
    in_json.append(in_json[0].replace("/", "\\/"))  # as PHP writes it
    raw = value.encode(errors="replace")
    return frozenset({value, quote(raw), quote(raw, safe=""), quote_plus(raw), *in_json})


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
