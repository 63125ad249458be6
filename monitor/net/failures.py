"""What went wrong on the wire, in our own words."""

import errno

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
    if own_fault := _own_fault(cause):
        return PlayError(Reason.OWN_NETWORK, own_fault)
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        detail = f"the certificate of {host} is not trusted: {cause.certificate_error}"
    elif isinstance(cause, aiohttp.ClientConnectorDNSError):
        detail = f"the name {cause.host} cannot be resolved"
    elif isinstance(cause, aiohttp.ClientConnectorError):
        detail = f"cannot connect to {_address_and_cause(cause)}"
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


def _own_fault(cause: BaseException | None) -> str | None:
    """What kept the request on our side, so that it says nothing about the server."""
    if isinstance(cause, OSError) and cause.errno in (errno.EMFILE, errno.ENFILE):
        return "botcanary has too many open files; lower `concurrency` or raise `ulimit -n`"
    if isinstance(cause, aiohttp.ClientProxyConnectionError):
        return f"cannot connect to the proxy {_address_and_cause(cause)}"
    if isinstance(cause, aiohttp.ClientHttpProxyError) and cause.status == 407:
        return "the proxy refused our credentials: HTTP 407"
    return None


def _address_and_cause(error: aiohttp.ClientConnectorError) -> str:
    refused = isinstance(error.os_error, ConnectionRefusedError)
    why = "connection refused" if refused else str(error.os_error) or "connection reset"
    return f"{error.host}:{error.port}: {why}"


def _cause(error: Exception) -> BaseException | None:
    return error.__cause__ if isinstance(error, httpx.TransportError) else error
