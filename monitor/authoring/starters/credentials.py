"""Takes the secrets out of a request, and leaves `${NAME}` in their place."""

import re
from urllib.parse import unquote

from monitor.authoring.draft import literal
from monitor.config.secrets import is_sensitive_name

_URL = re.compile(r"(\w+://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.~+/=%:-]{20,}")
_ALSO_SENSITIVE = re.compile(r"auth(?!or\b)|jwt|csrf|xsrf|signature|^code$", re.IGNORECASE)
_SHELL_VARIABLE = re.compile(r"\$\{?([A-Z_][A-Z0-9_]*)\}?")


def as_written(text: str) -> str:
    """Text that monitor.yaml passes on as it is."""
    return literal(text).replace("${", "$${")


class Credentials:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.origins: dict[str, str] = {}

    def hide(self, name: str, value: str, origin: str) -> str:
        """The reference that stands for the value from now on."""
        if named := _SHELL_VARIABLE.fullmatch(value):
            return f"${{{named[1]}}}"
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name, flags=re.ASCII).upper()
        variable = "BOT_" + words.removeprefix("X_").removeprefix("BOT_").strip("_")
        while self.values.setdefault(variable, value) != value:
            variable += "_2"
        self.origins.setdefault(variable, origin)
        return f"${{{variable}}}"

    def out_of(self, name: str, value: str, origin: str) -> str:
        """A named value as monitor.yaml gets it."""
        return self.hide(name, value, origin) if is_secret(name, value) else as_written(value)

    def out_of_header(self, name: str, value: str) -> str:
        scheme, _, token = value.partition(" ")
        if token and scheme.lower() in ("bearer", "basic", "token"):
            origin = f"the {name} header, after `{scheme}`"
            return f"{scheme} {self.hide('token', token.strip(), origin)}"
        return self.out_of(name, value, f"the {name} header")

    def out_of_url(self, url: str) -> str:
        parts = _URL.match(url)
        assert parts
        scheme, userinfo, host, path, query = parts.groups()
        login = f"{self.hide('login', userinfo, 'the URL, before the @')}@" if userinfo else ""
        steps = [
            self.hide("url_key", step, f"part {n} of the URL's path")
            if is_secret("", step)
            else step
            for n, step in enumerate(path.split("/"))
        ]
        pairs = [
            f"{name}={self.hide(name, value, f'`{name}` in the URL')}"
            if is_secret(name, unquote(value))
            else name + equals + value
            for name, equals, value in (pair.partition("=") for pair in (query or "").split("&"))
        ]
        return scheme + login + host + "/".join(steps) + (f"?{'&'.join(pairs)}" if query else "")


def is_secret(name: str, value: str) -> bool:
    is_named = is_sensitive_name(name) or _ALSO_SENSITIVE.search(name)
    is_model = "model" in name.lower() or "version" in name.lower()
    is_random = _LOOKS_RANDOM.fullmatch(value) and not is_model and "://" not in value
    return bool(value and (is_named or is_random or _SHELL_VARIABLE.fullmatch(value)))
