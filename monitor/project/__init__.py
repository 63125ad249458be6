"""Reads monitor.yaml and its suites into one validated whole."""
