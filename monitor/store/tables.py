"""The schema as it is today. A change here needs a migration in `migrations/versions`.

Times are Unix seconds. Records are JSON in binary columns, because PostgreSQL's text and JSON
types refuse the NUL that a reply may hold.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


_Serial = BigInteger().with_variant(Integer, "sqlite")

leases = Table("leases", metadata, _key("name"), _required("token"), _required("until", Double))

bots = Table("bots", metadata, _key("bot"), _required("state", LargeBinary))

suites = Table(
    "suites",
    metadata,
    _key("bot"),
    _key("suite"),
    _required("schedule"),
    _required("timezone"),
    _required("deadline", Double),
    _required("watched_since", Double),
    Column("removed_at", Double),
    _required("started_due", Double),
    _required("finished_due", Double),
    Column("follow_up_at", Double),
    _required("state", LargeBinary),
    _required("summary", LargeBinary),
)

runs = Table(
    "runs",
    metadata,
    _key("id"),
    _required("bot"),
    _required("suite"),
    _required("kind"),
    Column("due_at", Double),
    _required("started_at", Double),
    Column("finished_at", Double),
    _required("passed", Integer),
    _required("failed", Integer),
    _required("errors", Integer),
    _required("inconclusive", Integer),
    _required("reasons", LargeBinary),
    UniqueConstraint("bot", "suite", "due_at", name="runs_once"),
    Index("runs_of_suite", "bot", "suite", "started_at"),
    Index("runs_by_age", "started_at"),
)

plays = Table(
    "plays",
    metadata,
    _key("id"),
    _required("run_id"),
    _required("started_at", Double),
    _required("worth", Integer),
    _required("case_name"),
    _required("body", LargeBinary),
    Index("plays_of_run", "run_id"),
    Index("plays_by_worth", "worth", "started_at"),
)

incidents = Table(
    "incidents",
    metadata,
    _key("id"),
    _required("bot"),
    _required("opened_at", Double),
    Column("resolved_at", Double),
    _required("withheld", Boolean),
    _required("told", LargeBinary),
    _required("body", LargeBinary),
    Index("incidents_by_end", "resolved_at"),
)

changes = Table(
    "changes",
    metadata,
    _key("id", _Serial),
    _required("bot"),
    _required("at", Double),
    _required("body", LargeBinary),
    Index("changes_by_age", "at"),
)

controls = Table(
    "controls",
    metadata,
    _key("id"),
    _required("until", Double),
    _required("body", LargeBinary),
    Index("controls_by_end", "until"),
)

outbox = Table(
    "outbox",
    metadata,
    _key("id", _Serial),
    _required("event_id"),
    _required("receiver"),
    _required("topic"),
    _required("status"),
    _required("created_at", Double),
    _required("state"),
    _required("attempts", Integer),
    _required("next_attempt_at", Double),
    Column("ended_at", Double),
    Column("error", Text),
    _required("body", LargeBinary),
    UniqueConstraint("event_id", "receiver", name="outbox_once"),
    Index("outbox_by_state", "state", "receiver"),
    Index("outbox_of_topic", "topic"),
)

receivers = Table("receivers", metadata, _key("name"), _required("address"))

teardowns = Table(
    "teardowns",
    metadata,
    _key("play_id"),
    _required("bot"),
    _required("suite"),
    _required("case_name"),
    _required("body", LargeBinary),
)

counters = Table(
    "counters",
    metadata,
    _key("name"),
    _key("subject"),
    _key("detail"),
    _required("total", BigInteger),
    _required("updated_at", Double),
)

verdicts = Table(
    "verdicts",
    metadata,
    _key("key"),
    _required("until", Double),
    _required("body", LargeBinary),
    Index("verdicts_by_end", "until"),
)
