"""Alembic's entry point. `schema.migrate` hands it a connection inside a transaction."""

from alembic import context

from monitor.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
