"""The top-level keys of monitor.yaml that say who is told what."""

from monitor.config.model import Model


class AlertSettings(Model):
    pass
