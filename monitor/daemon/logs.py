"""Log lines for a terminal, or as JSON. Neither holds a secret or a control character."""

import logging
from datetime import UTC, datetime

from monitor.config.secrets import scrub
from monitor.records.text import as_json_text, one_line, printable

_MAX_MESSAGE = 2000


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created).astimezone()
        message = one_line(scrub(record.getMessage()), _MAX_MESSAGE)
        line = f"{time:%Y-%m-%d %H:%M:%S} {record.levelname:<7} {message}"
        if record.exc_info:
            line += "\n" + printable(scrub(self.formatException(record.exc_info)))
        return line


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": one_line(scrub(record.getMessage()), _MAX_MESSAGE),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = printable(scrub(self.formatException(record.exc_info)))
        return as_json_text(entry)


def configure(level: str, *, as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if as_json else _Lines())
    # Below warnings, libraries log whole URLs and request bodies.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("monitor").setLevel(level.upper())
    logging.captureWarnings(True)
