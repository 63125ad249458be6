"""Our own crashes and the suites' check-ins, through the Sentry SDK.

Left to its defaults, the SDK sends local variables, URLs and prompts, and adds headers to the
requests of other libraries. So this client is private: no integration, no scope, no `init`.
"""

import hashlib
import logging
import math
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, cast

from sentry_sdk import Client
from sentry_sdk.types import Event
from sentry_sdk.utils import event_from_exception

from monitor.alerts.settings import SentrySettings
from monitor.config.schedule import Schedule
from monitor.config.secrets import scrub

_SAME_CRASH_PAUSE = 600
_FRAME_KEYS = ("filename", "module", "function", "lineno")
_MAX_SLUG = 50


@dataclass(frozen=True, slots=True)
class CheckIn:
    id: str
    slug: str
    config: dict[str, Any]


class SentryReporter(logging.Handler):
    """Listens to the root logger until `stop`. The SDK's own thread does the sending."""

    def __init__(self, settings: SentrySettings, clock: Callable[[], float]) -> None:
        super().__init__(logging.ERROR)
        self.settings = settings
        self._clock = clock
        self._crashed_at: dict[str, float] = {}
        self._checked_in: dict[str, int] = {}
        self._client = Client(
            dsn=settings.dsn,
            environment=settings.environment,
            release=f"botcanary@{version('botcanary')}",
            default_integrations=False,
            auto_enabling_integrations=False,
            data_collection={"stack_frame_variables": False, "frame_context_lines": 0},
            in_app_include=["monitor"],
            trace_propagation_targets=[],
            auto_session_tracking=False,
            send_client_reports=False,
            enable_backpressure_handling=False,
            spotlight=False,
            transport_queue_size=1000,
        )
        logging.getLogger().addHandler(self)

    def stop(self, limit: float) -> None:
        logging.getLogger().removeHandler(self)
        self._client.close(timeout=limit)

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error is None or record.name.startswith("sentry_sdk"):
            return
        now, place = self._clock(), f"{record.pathname}:{record.lineno}:{type(error)}"
        if now - self._crashed_at.get(place, -math.inf) < _SAME_CRASH_PAUSE:
            return
        self._crashed_at[place] = now
        try:
            self._client.capture_event(self._crash(record, error))
        except Exception:
            self.handleError(record)

    def check_in(
        self, bot: str, suite: str, schedule: Schedule, timezone: str, deadline: float
    ) -> CheckIn | None:
        """At most one a minute for a suite: Sentry drops what goes beyond six messages."""
        slug, minute = _slug(bot, suite), int(self._clock() // 60)
        if not self.settings.check_ins or self._checked_in.get(slug) == minute:
            return None
        self._checked_in[slug] = minute
        config = {
            "schedule": {"type": "crontab", "value": schedule.cron}
            if schedule.interval is None
            else {"type": "interval", "value": _minutes(schedule.interval), "unit": "minute"},
            "timezone": timezone,
            "checkin_margin": _minutes(self.settings.check_in_margin),
            "max_runtime": _minutes(deadline) + 1,
        }
        check_in = CheckIn(uuid.uuid4().hex, slug, config)
        self._send(check_in, status="in_progress")
        return check_in

    def check_out(self, check_in: CheckIn, *, ok: bool, duration: float) -> None:
        self._send(check_in, status="ok" if ok else "error", duration=max(0, duration))

    def _send(self, check_in: CheckIn, **state: object) -> None:
        event = {
            "type": "check_in",
            "check_in_id": check_in.id,
            "monitor_slug": check_in.slug,
            "monitor_config": check_in.config,
            **state,
        }
        self._client.capture_event(cast(Event, event))

    def _crash(self, record: logging.LogRecord, error: BaseException) -> Event:
        """Where it happened, and nothing else: an exception's text can quote a conversation."""
        full, _ = event_from_exception(error, self._client.options)
        is_ours = record.name.startswith("monitor.")
        wording = scrub(str(record.msg)) if is_ours else f"logged by {record.name}"
        chain = [
            {
                "type": each.get("type"),
                "module": each.get("module"),
                "value": wording,
                "stacktrace": {
                    "frames": [
                        {key: frame.get(key) for key in _FRAME_KEYS}
                        for frame in each.get("stacktrace", {}).get("frames", [])
                    ]
                },
            }
            for each in full["exception"]["values"]
        ]
        return {"level": "error", "logger": record.name, "exception": {"values": chain}}


def _slug(bot: str, suite: str) -> str:
    """Sentry cuts and simplifies a slug, so a digest keeps those of similar names apart."""
    digest = hashlib.sha256(f"{bot}\0{suite}".encode()).hexdigest()[:6]
    words = "-".join(re.findall("[a-z0-9]+", f"{bot} {suite}".lower())) or "suite"
    return f"{words[: _MAX_SLUG - 7].rstrip('-')}-{digest}"


def _minutes(seconds: float) -> int:
    return math.ceil(seconds / 60)
