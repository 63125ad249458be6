"""The long-running process: schedule, reload, shutdown and metrics."""
