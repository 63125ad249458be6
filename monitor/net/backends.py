"""The APIs behind a bot, which cases prepare, check and clean up."""

from pydantic import Field

from monitor.config.templates import Variables
from monitor.config.values import OneOrMore
from monitor.net.access import Access, Url
from monitor.net.client import Client
from monitor.net.request import RequestParts, UrlTemplate
from monitor.net.response import Response


class BackendSettings(Access):
    url: Url = Field(description="The base URL, to which a request's `path` is added.")


class BackendRequest(RequestParts):
    backend: str = Field(description="A name under `backends` in monitor.yaml.")
    path: UrlTemplate = Field(UrlTemplate(""), description="Added to the back end's URL.")
    status: OneOrMore[int] = Field([], description="The statuses to expect; by default any 2xx.")

    def expects(self, status: int) -> bool:
        return status in self.status if self.status else 200 <= status < 300


class Backend:
    def __init__(self, settings: BackendSettings) -> None:
        self._base, _, self._query = settings.url.partition("?")
        self.settings = settings
        self.client = Client(settings)

    async def send(self, written: BackendRequest, variables: Variables) -> Response:
        """The response, whatever its status."""
        url = self._base
        if path := written.path.fill(variables):
            url = f"{url.rstrip('/')}/{path.lstrip('/')}"
        if self._query:
            url += f"{'&' if '?' in url else '?'}{self._query}"
        request = written.request(url, variables)
        return await self.client.channel(variables).fetch(request, check=False)
