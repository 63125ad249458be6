"""The judge's cached verdicts."""

from sqlalchemy import Connection, select

from monitor.store.codec import decode, encode
from monitor.store.store import put
from monitor.store.tables import verdicts


def recall(db: Connection, key: str, now: float) -> str | None:
    fresh = (verdicts.c.key == key) & (verdicts.c.until > now)
    body = db.scalar(select(verdicts.c.body).where(fresh))
    return decode(str, body) if body else None


def remember(db: Connection, key: str, verdict: str, until: float) -> None:
    put(db, verdicts, {"key": key, "until": until, "body": encode(verdict)})
