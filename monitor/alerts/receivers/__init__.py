"""One file a receiver."""
