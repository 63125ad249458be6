"""A request that is ready to send, and one that a user wrote with templates."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

import orjson
from pydantic import BeforeValidator, Field

from monitor.config import secrets
from monitor.config.model import Model
from monitor.config.templates import JsonTemplate, Template, Variables
from monitor.net.access import ILLEGAL_IN_HEADER, check_url
from monitor.records.outcomes import PlayError, Reason

Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"],
    BeforeValidator(lambda method: str(method).upper()),
]


@dataclass(slots=True)
class Request:
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)  # with lower-case names
    body: bytes = b""
    # The headers under Access win over `headers`; these win over both.
    written_headers: dict[str, Template] = field(default_factory=dict)
    is_poll: bool = False  # it asks for a reply that is under way, so `rate_limit` lets it pass
    is_streamed: bool = False  # its response comes in pieces

    @classmethod
    def json(cls, method: str, url: str, body: Any, **headers: str) -> "Request":
        return cls(
            method,
            url,
            {"content-type": "application/json", **headers},
            orjson.dumps(body, default=str),
        )

    @classmethod
    def form(cls, method: str, url: str, fields: dict[str, str]) -> "Request":
        headers = {"content-type": "application/x-www-form-urlencoded"}
        return cls(method, url, headers, urlencode(fields).encode())


class UrlTemplate(Template):
    """A path or a URL whose placeholders cannot change its host or its path's structure."""

    __slots__ = ()

    def fill(self, variables: Variables) -> str:
        if self.is_constant:
            return str(self.source)

        def escape(value: str) -> str:
            if not value.strip(" .") or value == "null":
                raise PlayError(Reason.TEMPLATE, "a value for the URL is empty, null or only dots")
            return quote(value, safe="")

        return self.text(variables, escape)


class AbsoluteUrlTemplate(UrlTemplate):
    __slots__ = ()

    schemes: tuple[str, ...] = ("http", "https")

    def __init__(self, source: str) -> None:
        super().__init__(source)
        fixed = source.partition("{{")[0]
        if not self.is_constant and fixed.count("/") < 3 and "?" not in fixed:
            raise ValueError("a template may fill a URL's path or query, not its host")
        check_url(fixed, self.schemes)


class RequestParts(Model):
    """What a written request has besides its address and headers."""

    method: Method | None = Field(None, description="By default POST with a body, else GET.")
    query: dict[str, Template] = Field({}, description="Added to the URL's own query.")
    body: JsonTemplate | None = Field(None, description="Sent as JSON.")
    form: dict[str, Template] | None = Field(
        None, description="Sent form-encoded, in place of `body`."
    )

    def request(self, url: str, variables: Variables) -> Request:
        if self.query:
            url = with_query(url, _texts(self.query, variables))
        if self.form is not None:
            return Request.form(self.method or "POST", url, _texts(self.form, variables))
        if self.body is not None:
            return Request.json(self.method or "POST", url, self.body.fill(variables))
        return Request(self.method or "GET", url)


def basic_auth(user: str, password: str) -> str:
    token = b64encode(f"{user}:{password}".encode()).decode()
    secrets.register(token)
    return f"Basic {token}"


def with_query(url: str, query: dict[str, str]) -> str:
    return f"{url}{'&' if '?' in url else '?'}{urlencode(query)}" if query else url


def fill_headers(headers: dict[str, Template], variables: Variables) -> dict[str, str]:
    filled = {name: value.text(variables).strip(" \t") for name, value in headers.items()}
    for name, value in filled.items():
        if ILLEGAL_IN_HEADER.search(value):
            raise PlayError(Reason.TEMPLATE, f"the header `{name}` would hold a line break")
    return filled


def _texts(templates: dict[str, Template], variables: Variables) -> dict[str, str]:
    return {name: template.text(variables) for name, template in templates.items()}
