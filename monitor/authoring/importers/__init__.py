"""One file a format: a saved conversation or another tool's test in, drafts out."""
