"""The top-level keys of monitor.yaml that say where the daemon answers, and to whom."""

from pydantic import Field

from monitor.config.model import Model
from monitor.config.parsed import Parsed
from monitor.net.access import Url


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


class ServingSettings(Model):
    listen: Address = Field(
        Address("127.0.0.1:9753"), description="For the web page, /metrics and the health checks."
    )
    public_url: Url | None = Field(
        None, description="The base of links in alerts; by default `listen`."
    )

    @property
    def base_url(self) -> str:
        return (self.public_url or self.listen.url).rstrip("/")
