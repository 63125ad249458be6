"""YAML with positions, and the parts that settings and suites are validated with."""
