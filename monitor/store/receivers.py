"""Which receiver each queue's name stands for, so that a queue can follow its receiver."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from monitor.store.tables import receivers


def addresses(db: Connection) -> dict[str, str]:
    """By name."""
    return {row.name: row.address for row in db.execute(select(receivers))}


def replace(db: Connection, by_name: Mapping[str, str]) -> None:
    db.execute(delete(receivers))
    for name, address in by_name.items():
        db.execute(insert(receivers), {"name": name, "address": address})
