"""What went wrong on the wire, in our own words."""

import aiohttp
import httpx

from monitor.records.outcomes import PlayError, Reason

NETWORK_ERRORS = (
    httpx.TransportError,
    aiohttp.ClientError,
    aiohttp.http.HttpProcessingError,
    OSError,
    UnicodeError,  # a status line that is not UTF-8
)


def connection_error(url: httpx.URL, error: Exception) -> PlayError:
    """Names the host alone: the libraries' own messages hold the full URL, and its secrets."""
    cause, host = _cause(error), url.netloc.decode()
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        detail = f"the certificate of {host} is not trusted: {cause.certificate_error}"
    elif isinstance(cause, aiohttp.ClientConnectorDNSError):
        detail = f"the name {cause.host} cannot be resolved"
    elif isinstance(cause, aiohttp.ClientConnectorError):
        refused = isinstance(cause.os_error, ConnectionRefusedError)
        why = "connection refused" if refused else str(cause.os_error) or "connection reset"
        proxy = "the proxy " * isinstance(cause, aiohttp.ClientProxyConnectionError)
        detail = f"cannot connect to {proxy}{cause.host}:{cause.port}: {why}"
    elif isinstance(cause, aiohttp.ClientHttpProxyError):
        detail = f"the proxy refused to connect to {host}: HTTP {cause.status}"
    elif isinstance(cause, aiohttp.ClientPayloadError):
        return PlayError(Reason.BROKEN_STREAM, f"{host} cut its response short")
    elif is_hang_up(error):
        detail = f"{host} closed the connection without a complete answer"
    else:
        detail = f"the answer of {host} is not valid HTTP"
    return PlayError(Reason.CONNECTION, detail)


def is_hang_up(error: Exception) -> bool:
    """Whether a connection that had been made was closed."""
    cause = _cause(error)
    was_made = not isinstance(cause, aiohttp.ClientConnectorError)
    return was_made and isinstance(cause, aiohttp.ClientConnectionError | OSError)


def _cause(error: Exception) -> BaseException | None:
    return error.__cause__ if isinstance(error, httpx.TransportError) else error
