"""Brings a database to the present schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from monitor.store.errors import StoreRefusedError

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "botcanary_version"
_MIGRATION_LOCK = 0x626F7463


def is_current(db: Connection) -> bool:
    """Without Alembic, which is slow to import. A migration's name starts with its revision."""
    known = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    if not inspect(db).has_table(VERSION_TABLE):
        return False
    version = db.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if version and version not in known:
        raise StoreRefusedError(f"the store was written by a newer botcanary (format {version})")
    return bool(version == known[-1])


def migrate(db: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if db.dialect.name == "postgresql":  # replicas start together
        db.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
