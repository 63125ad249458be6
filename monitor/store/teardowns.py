"""Teardowns that are owed, so that a crash does not leave test data behind."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from monitor.records.plays import CaseKey
from monitor.records.runs import SuiteKey
from monitor.store.codec import decode, encode
from monitor.store.store import put
from monitor.store.tables import teardowns

_OF_SUITE = select(teardowns).where(
    (teardowns.c.bot == bindparam("bot")) & (teardowns.c.suite == bindparam("suite"))
)


class Owed(NamedTuple):
    play_id: str
    key: CaseKey
    values: dict[str, Any]


def owe(db: Connection, owed: Owed) -> None:
    bot, suite, case = owed.key
    row = {"play_id": owed.play_id, "body": encode(owed.values)}
    put(db, teardowns, row, bot=bot, suite=suite, case_name=case)


def settle(db: Connection, play_id: str) -> None:
    db.execute(delete(teardowns).where(teardowns.c.play_id == play_id))


def suites_owing(db: Connection) -> list[SuiteKey]:
    rows = db.execute(select(teardowns.c.bot, teardowns.c.suite).distinct())
    return [(row.bot, row.suite) for row in rows]


def of_suite(db: Connection, bot: str, suite: str) -> list[Owed]:
    return [
        Owed(row.play_id, CaseKey(bot, suite, row.case_name), decode(dict[str, Any], row.body))
        for row in db.execute(_OF_SUITE, {"bot": bot, "suite": suite})
    ]
