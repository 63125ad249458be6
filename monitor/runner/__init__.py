"""Plays cases and suites."""
