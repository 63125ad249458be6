"""A Sentry DSN, checked without importing the SDK."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from monitor.net.access import Url


def _check(dsn: str) -> str:
    if "${" in dsn:
        return dsn  # an unset variable, which is reported by itself
    parts = urlsplit(dsn)
    if not parts.username or not parts.path.rpartition("/")[2].isdecimal():
        raise ValueError("this is not a Sentry DSN; one looks like https://KEY@HOST/PROJECT_NUMBER")
    return dsn


Dsn = Annotated[Url, AfterValidator(_check)]
