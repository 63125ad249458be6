"""Silences, pauses and accepts."""

from sqlalchemy import Connection, bindparam, select

from monitor.records.controls import Control
from monitor.store.codec import decode, encode
from monitor.store.store import put
from monitor.store.tables import controls

_ENDING_AFTER = (
    select(controls.c.body).where(controls.c.until > bindparam("time")).order_by(controls.c.until)
)


def save(db: Connection, control: Control) -> None:
    put(db, controls, {"id": control.id, "until": control.until, "body": encode(control)})


def ending_after(db: Connection, time: float) -> list[Control]:
    """For the present time, those in force."""
    return [decode(Control, body) for body in db.scalars(_ENDING_AFTER, {"time": time})]
