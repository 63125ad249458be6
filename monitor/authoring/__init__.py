"""Turns conversations, and other tools' tests, into cases."""
