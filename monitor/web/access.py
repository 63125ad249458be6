"""Who may read and who may act."""

import hmac
from enum import IntEnum
from ipaddress import ip_address

from aiohttp import web
from yarl import URL

from monitor.project.serving import ServingSettings

COOKIE = "botcanary"
LOGIN_SECONDS = 7 * 86400

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


class Role(IntEnum):
    NOBODY = 0
    VIEWER = 1
    OPERATOR = 2


class RefusalError(Exception):
    """Ends a request. The message is for the user."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Gate:
    """The rules of one moment: a reload may change the tokens, but not the address."""

    def __init__(self, settings: ServingSettings, listening_on: str) -> None:
        self.public = URL(settings.base_url if settings.public_url else "")
        self._names = {listening_on, *settings.allowed_hosts, self.public.raw_host or listening_on}
        self._is_exposed = not all(map(_is_loopback, self._names))
        tokens = {Role.OPERATOR: settings.operator_token, Role.VIEWER: settings.viewer_token}
        self._tokens = {role: token for role, token in tokens.items() if token}

    @property
    def has_tokens(self) -> bool:
        return bool(self._tokens)

    def admit(self, request: web.Request, now: float) -> Role:
        """Raises RefusalError where no token would help."""
        self._check_host(request)
        self._check_origin(request)
        if self._tokens:
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            by_header = self.role_of(token) if scheme.lower() == "bearer" else Role.NOBODY
            return by_header or self._role_of_cookie(request.cookies.get(COOKIE, ""), now)
        if self._is_exposed or any(header in request.headers for header in _PROXY_HEADERS):
            raise RefusalError(
                403,
                "this page can be reached from other machines, so it stays shut until "
                "`viewer_token` or `operator_token` is set in monitor.yaml",
            )
        return Role.OPERATOR

    def role_of(self, token: str) -> Role:
        fitting = (role for role, own in self._tokens.items() if _same(token.strip(), own))
        return next(fitting, Role.NOBODY)

    def cookie(self, role: Role, until: int) -> str:
        """Signed with the token, so every replica takes it, and none once the token is changed."""
        signature = hmac.digest(self._tokens[role].encode(), f"login {until}".encode(), "sha256")
        return f"{until}.{signature.hex()}"

    def _role_of_cookie(self, cookie: str, now: float) -> Role:
        until = cookie.partition(".")[0][:12]
        if not until.isdecimal() or int(until) < now:
            return Role.NOBODY
        fitting = (role for role in self._tokens if _same(cookie, self.cookie(role, int(until))))
        return next(fitting, Role.NOBODY)

    def _check_host(self, request: web.Request) -> None:
        """Anybody can point a name of theirs at our address, but a number cannot be pointed."""
        host = (_url(f"//{request.host}").raw_host or "").rstrip(".")
        if not (_is_loopback(host) or host in self._names or (self._tokens and _is_number(host))):
            raise RefusalError(
                421, "this host name is neither that of `public_url` nor in `allowed_hosts`"
            )

    def _check_origin(self, request: web.Request) -> None:
        """Other sites may link to a page, and no more."""
        site = request.headers.get("Sec-Fetch-Site", "none")
        is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
        is_foreign = site not in ("same-origin", "none") and not is_link
        if origin := request.headers.get("Origin"):
            sender = _url(origin)
            own = _url(f"{sender.scheme}://{request.host}"), self.public
            is_foreign |= not sender.host or _place(sender) not in map(_place, own)
        if is_foreign:
            raise RefusalError(403, "requests from other sites are refused")


def _same(given: str, own: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, own)


def _url(text: str) -> URL:
    try:
        url = URL(text)
        _place(url)
    except ValueError:
        return URL()
    return url


def _place(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


def _is_number(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_number(host) and ip_address(host).is_loopback)
