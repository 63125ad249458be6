"""The templates, and the filters that they share. Whatever they print is escaped and printable."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from monitor.alerts.text import from_onset, is_link, percent, timestamp
from monitor.config.values import format_duration, relative
from monitor.records.outcomes import Outcome
from monitor.records.text import as_json_text, count, one_line, printable
from monitor.web.differences import facts, marked

STATIC = Path(__file__).with_name("static")
WORST_FIRST = (Outcome.FAIL, Outcome.ERROR, Outcome.INCONCLUSIVE, Outcome.PASS)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _printable(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _clock(at: float, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(pattern)


_TEMPLATES = Environment(
    loader=PackageLoader("monitor.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_printable,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    clock=_clock,
    counted=count,
    duration=format_duration,
    facts=facts,
    from_onset=from_onset,
    json=as_json_text,
    line=one_line,
    marked=marked,
    percent=percent,
    relative=relative,
    timestamp=timestamp,
)
_TEMPLATES.globals["outcomes"] = WORST_FIRST
_TEMPLATES.tests["link"] = is_link
