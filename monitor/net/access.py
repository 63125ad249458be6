"""How to reach a server: the options that bots, back ends and receivers share."""

import re
import ssl
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    WithJsonSchema,
    model_validator,
)

from monitor.config.model import Model, invalid
from monitor.config.templates import Template
from monitor.config.values import Duration, ExistingFile, OneOrMore, Text, parse_duration

if TYPE_CHECKING:
    from monitor.net.request import Request

ILLEGAL_IN_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def check_url(url: str, schemes: tuple[str, ...] = ("http", "https")) -> str:
    """The messages do not quote the URL, which may hold a secret."""
    if "${" in url:
        return url  # an unset variable, which is reported by itself
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ValueError("this URL's host or port is not valid") from None
    if parts.scheme not in schemes or not parts.hostname:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ValueError(f"this needs a URL that starts with {starts} and names a host")
    if not url.isprintable() or " " in parts.netloc:
        raise ValueError("this URL holds white space or a control character")
    return url


def _check_headers(headers: dict[str, Template]) -> dict[str, Template]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise invalid([((name,), f"`{name}` is not a valid header name")])
        if ILLEGAL_IN_HEADER.search(value.source):
            raise invalid([((name,), f"the header `{name}` holds a line break")])
    return {name.lower(): value for name, value in headers.items()}


def _interval(rate: object) -> float:
    """The seconds between two requests, from `2/s`, `60/m` or `100/5m`."""
    parts = re.fullmatch(r"([1-9][0-9]{0,8})\s*/\s*([0-9]*)(s|m|min|h|d)", str(rate).lower())
    if not parts:
        raise ValueError(f"`{rate}` is not a rate; write it like 2/s, 60/m or 100/5m")
    return parse_duration((parts[2] or "1") + parts[3]) / int(parts[1])


Url = Annotated[str, AfterValidator(lambda url: check_url(url))]
Headers = Annotated[dict[str, Template], AfterValidator(_check_headers)]
Rate = Annotated[
    float, BeforeValidator(_interval), WithJsonSchema({"type": "string", "title": "rate"})
]


class Tls(Model):
    ca_file: ExistingFile | None = Field(
        None, description="A private CA to trust in place of the system's (PEM)."
    )
    cert_file: ExistingFile | None = Field(None, description="A client certificate (PEM).")
    key_file: ExistingFile | None = Field(
        None, description="The client certificate's key, unless it is in `cert_file`."
    )
    password: str | None = Field(None, description="The key's passphrase.")
    verify: bool = Field(True, description="Whether the server's certificate is checked.")

    @cached_property
    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.ca_file)
        if not self.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        if self.cert_file:
            # Without a password OpenSSL would ask the terminal for one.
            context.load_cert_chain(self.cert_file, self.key_file, self.password or "")
        return context

    @model_validator(mode="after")
    def _loads(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs a `cert_file`")
        try:
            _ = self.context
        except OSError as error:
            raise ValueError(f"the certificates cannot be loaded: {error}") from None
        return self


class BasicAuth(Model):
    username: str = Field(description="The user.")
    password: str = Field(description="The password.")


class OAuth2(Model):
    token_url: Url = Field(description="The issuer's token endpoint.")
    client_id: Text = Field(description="Our client's id.")
    client_secret: Text = Field(description="Our client's secret.")
    scope: OneOrMore[str] = Field([], description="The scopes to ask for.")
    params: dict[str, str] = Field({}, description="More form fields, such as `audience`.")
    client_auth: Literal["basic", "form"] = Field(
        "basic", description="How the issuer wants the id and the secret."
    )
    tls: Tls | None = Field(None, description="For the issuer, if the outer `tls` does not fit.")


class Access(Model):
    headers: Headers = Field({}, description="Sent with every request.")
    timeout: Duration = Field(
        30, gt=0, description="For a whole turn or request, however slowly the bytes come."
    )
    tls: Tls | None = Field(None, description="A private CA, or a client certificate.")
    proxy: Url | None = Field(
        None, description="An HTTP proxy. By default HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply."
    )
    max_reply_size: ByteSize = Field(
        ByteSize(8 * 2**20), gt=0, description="The largest response, after decompression."
    )
    basic_auth: BasicAuth | None = Field(None, description="HTTP Basic authentication.")
    oauth2: OAuth2 | None = Field(
        None, description="Client credentials for a bearer token, which is renewed in time."
    )
    rate_limit: Rate | None = Field(
        None, description="The most requests to send, such as 60/m. They are spread evenly."
    )

    @model_validator(mode="after")
    def _one_authorization(self) -> Self:
        ways = self.obtains_tokens, self.basic_auth is not None, "authorization" in self.headers
        if ways.count(True) > 1:
            raise ValueError("more than one setting here fills the Authorization header")
        return self

    @property
    def obtains_tokens(self) -> bool:
        return self.oauth2 is not None

    def token_request(self) -> "Request":
        """What to send for a token. The answer is OAuth2's: `access_token` and `expires_in`."""
        from monitor.net.tokens import client_credentials

        assert self.oauth2
        return client_credentials(self.oauth2)
