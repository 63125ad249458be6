"""The top-level keys of monitor.yaml that say where the daemon answers, and to whom."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from monitor.config.model import Model, invalid
from monitor.config.parsed import Parsed
from monitor.config.values import OneOrMore
from monitor.net.access import Url

_MIN_TOKEN_LENGTH = 16


class Address(Parsed):
    """`host:port`. A port alone stays on loopback; `:port` is every interface."""

    __slots__ = ("host", "port")

    def __init__(self, source: str) -> None:
        host, colon, port = source.rpartition(":")
        if not port.isdecimal() or int(port) > 65535 or "/" in host:
            raise ValueError(f"`{source}` is not an address; write it like 127.0.0.1:9753")
        self.source = source
        self.host = host.strip("[]") or ("0.0.0.0" if colon else "127.0.0.1")
        self.port = int(port)

    @property
    def url(self) -> str:
        """Where to reach it from this machine."""
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def _token(text: str) -> str:
    is_unset_variable = "${" in text  # which is reported by itself
    if not (is_unset_variable or re.fullmatch(rf"[!-~]{{{_MIN_TOKEN_LENGTH},}}", text)):
        raise ValueError(
            f"a token has at least {_MIN_TOKEN_LENGTH} ASCII characters and no spaces; "
            "`openssl rand -hex 24` makes one"
        )
    return text


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError(f"`{text}` is not a host name; write it without scheme, port or `*`")
    return text.lower().rstrip(".")


Token = Annotated[str, AfterValidator(_token)]


class ServingSettings(Model):
    listen: Address = Field(
        Address("127.0.0.1:9753"), description="For the web page, /metrics and the health checks."
    )
    public_url: Url | None = Field(
        None, description="The base of links in alerts; by default `listen`."
    )
    viewer_token: Token | None = Field(None, description="Lets its holder read the page and API.")
    operator_token: Token | None = Field(
        None, description="Lets its holder also chat, run, silence, pause and accept."
    )
    allowed_hosts: OneOrMore[Annotated[str, AfterValidator(_host_name)]] = Field(
        [], description="Host names under which the page answers, besides that of `public_url`."
    )

    @model_validator(mode="after")
    def _keep_roles_apart(self) -> Self:
        if self.viewer_token and self.viewer_token == self.operator_token:
            why = "this is also the `operator_token`, so every viewer could act"
            raise invalid([(("viewer_token",), why)])
        return self

    @property
    def base_url(self) -> str:
        return (self.public_url or self.listen.url).rstrip("/")
