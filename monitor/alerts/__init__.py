"""The alert's message, the outbox's sender, and one file a receiver."""
