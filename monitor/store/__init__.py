"""State and history in SQLite or PostgreSQL."""
