"""A bot's entry for monitor.yaml, and the files that `init` makes of it."""

import re
from dataclasses import dataclass, field
from importlib.resources import files
from textwrap import indent

from pydantic import TypeAdapter, ValidationError

from monitor.authoring.draft import AuthoringError, literal
from monitor.authoring.starters.credentials import Credentials
from monitor.authoring.yaml_text import inline
from monitor.config.model import explain, unknown
from monitor.config.values import Name
from monitor.net.access import check_url

FIRST_MESSAGE = "Hello"

_READY = files("monitor.authoring.starters") / "ready"
# In a ready configuration: a URL with a default, or without one if it is a secret.
_OPEN_URL = re.compile(r"\$\{BOT_URL:-([^}]*)\}(/[\w-]*)?")


@dataclass
class Entry:
    yaml: str
    message: str = FIRST_MESSAGE
    origins: dict[str, str] = field(default_factory=dict)  # where to find each variable's value
    notes: list[str] = field(default_factory=list)

    @property
    def variables(self) -> list[str]:
        """The environment variables that it needs."""
        lines = [line for line in self.yaml.splitlines() if not line.lstrip().startswith("#")]
        return list(dict.fromkeys(re.findall(r"(?<!\$)\$\{(\w+)\}", "\n".join(lines))))


def kinds() -> dict[str, str]:
    """The ready configurations, each with what it is for."""
    texts = {file.name.removesuffix(".yaml"): file.read_text("utf-8") for file in _READY.iterdir()}
    names = sorted(texts, key=lambda name: (name != "http", name))
    return {name: texts[name].splitlines()[0].removeprefix("# ") for name in names}


def known_kind(name: str) -> str:
    if name.lower() not in kinds():
        raise AuthoringError(unknown("kind of bot", name, kinds()))
    return name.lower()


def usual_url(kind: str) -> str | None:
    """None if the kind has no URL, or a secret one."""
    found = _OPEN_URL.search(_text(kind))
    return found and found[1]


def checked_name(name: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        raise AuthoringError(f"--name: {next(iter(explain(error)))[1]}") from None


def checked_url(url: str, kind: str = "http") -> str:
    url = url.strip()
    if "$" in "".join(url.split("/")[:3]).rpartition("@")[2]:
        raise AuthoringError("the URL starts with a shell variable; put its value there")
    schemes = ("ws", "wss") if kind == "websocket" else ("http", "https")
    try:
        check_url(url.replace("${", ""), schemes)  # which would pass any URL with a variable
    except ValueError as error:
        raise AuthoringError(str(error)) from None
    return url


def ready_entry(kind: str, url: str | None) -> Entry:
    text, credentials = _text(kind), Credentials()
    if not url:
        return Entry(_OPEN_URL.sub(lambda found: found[1] + (found[2] or ""), text))
    if "${BOT_URL" not in text:
        raise AuthoringError(f"`{kind}` takes no URL")
    # It goes between double quotes.
    public = re.sub(r'["\\]', r"\\\g<0>", credentials.out_of_url(checked_url(url, kind)))

    def fill(found: re.Match[str]) -> str:
        path = found[2] or ""
        return public.rstrip("/").removesuffix(_endpoint(text)) + path if path else public

    origins = credentials.origins | {"BOT_URL": "the URL that you gave"}
    return Entry(_OPEN_URL.sub(fill, text), origins=origins)


def config_yaml(name: str, entry: Entry) -> str:
    return f"""\
bots:
  {inline(name)}:
{indent(entry.yaml, "    ")}
suites: [suites]

# Where `botcanary serve` reports a regression:
# alerts:
#   - {{type: webhook, url: "${{ALERT_URL}}"}}
"""


def suite_yaml(entry: Entry) -> str:
    return f"""\
name: first
schedule: 5m
conditions:  # for every reply
  - not: {{contains_any: [Traceback, Internal Server Error]}}
cases:
  - name: answers
    turns:
      - user: {inline(literal(entry.message))}
        conditions:
          - matches: '\\w'  # it says something at all
          # - contains: a word that a right answer always has
"""


def _text(kind: str) -> str:
    return (_READY / f"{kind}.yaml").read_text("utf-8")


def _endpoint(text: str) -> str:
    """What follows the base URL first; people paste a URL with it as often as without."""
    found = _OPEN_URL.search(text)
    return (found and found[2]) or ""
