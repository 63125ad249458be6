"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _table(
    name: str, /, *constraints: Any, primary: str, optional: str = "", **columns: Any
) -> None:
    made = [sa.Column(n, kind, nullable=n in optional.split()) for n, kind in columns.items()]
    op.create_table(name, *made, sa.PrimaryKeyConstraint(*primary.split()), *constraints)


def upgrade() -> None:
    _table("leases", primary="name", name=sa.Text, token=sa.Text, until=sa.Double)
    _table("bots", primary="bot", bot=sa.Text, state=sa.LargeBinary)
    _table(
        "suites",
        primary="bot suite",
        optional="removed_at follow_up_at",
        bot=sa.Text,
        suite=sa.Text,
        schedule=sa.Text,
        timezone=sa.Text,
        deadline=sa.Double,
        watched_since=sa.Double,
        removed_at=sa.Double,
        started_due=sa.Double,
        finished_due=sa.Double,
        follow_up_at=sa.Double,
        state=sa.LargeBinary,
        summary=sa.LargeBinary,
    )
    _table(
        "runs",
        sa.UniqueConstraint("bot", "suite", "due_at", name="runs_once"),
        primary="id",
        optional="due_at finished_at",
        id=sa.Text,
        bot=sa.Text,
        suite=sa.Text,
        kind=sa.Text,
        due_at=sa.Double,
        started_at=sa.Double,
        finished_at=sa.Double,
        passed=sa.Integer,
        failed=sa.Integer,
        errors=sa.Integer,
        inconclusive=sa.Integer,
        reasons=sa.LargeBinary,
    )
    op.create_index("runs_by_age", "runs", ["started_at"])
    op.create_index("runs_of_suite", "runs", ["bot", "suite", "started_at"])
    _table(
        "plays",
        primary="id",
        id=sa.Text,
        run_id=sa.Text,
        started_at=sa.Double,
        worth=sa.Integer,
        case_name=sa.Text,
        body=sa.LargeBinary,
    )
    op.create_index("plays_by_worth", "plays", ["worth", "started_at"])
    op.create_index("plays_of_run", "plays", ["run_id"])
    _table(
        "incidents",
        primary="id",
        optional="resolved_at",
        id=sa.Text,
        bot=sa.Text,
        opened_at=sa.Double,
        resolved_at=sa.Double,
        withheld=sa.Boolean,
        told=sa.LargeBinary,
        body=sa.LargeBinary,
    )
    op.create_index("incidents_by_end", "incidents", ["resolved_at"])
    _table("changes", primary="id", id=_Serial, bot=sa.Text, at=sa.Double, body=sa.LargeBinary)
    op.create_index("changes_by_age", "changes", ["at"])
    _table("controls", primary="id", id=sa.Text, until=sa.Double, body=sa.LargeBinary)
    op.create_index("controls_by_end", "controls", ["until"])
    _table(
        "outbox",
        sa.UniqueConstraint("event_id", "receiver", name="outbox_once"),
        primary="id",
        optional="ended_at error",
        id=_Serial,
        event_id=sa.Text,
        receiver=sa.Text,
        topic=sa.Text,
        status=sa.Text,
        created_at=sa.Double,
        state=sa.Text,
        attempts=sa.Integer,
        next_attempt_at=sa.Double,
        ended_at=sa.Double,
        error=sa.Text,
        body=sa.LargeBinary,
    )
    op.create_index("outbox_by_state", "outbox", ["state", "receiver"])
    op.create_index("outbox_of_topic", "outbox", ["topic"])
    _table("receivers", primary="name", name=sa.Text, address=sa.Text)
    _table(
        "teardowns",
        primary="play_id",
        play_id=sa.Text,
        bot=sa.Text,
        suite=sa.Text,
        case_name=sa.Text,
        body=sa.LargeBinary,
    )
    _table(
        "counters",
        primary="name subject detail",
        name=sa.Text,
        subject=sa.Text,
        detail=sa.Text,
        total=sa.BigInteger,
        updated_at=sa.Double,
    )
    _table("verdicts", primary="key", key=sa.Text, until=sa.Double, body=sa.LargeBinary)
    op.create_index("verdicts_by_end", "verdicts", ["until"])
