"""Every metric. docs/metrics.md is generated from this."""

from typing import Literal, NamedTuple

PREFIX = "botcanary_"


class Metric(NamedTuple):
    kind: Literal["gauge", "counter", "histogram"]
    labels: str
    meaning: str


_SUITE = "bot suite"
_CASE = "bot suite case"
_INCIDENT = "kind severity bot suite case"

# fmt: off
METRICS = {
    "suite_pass_ratio": Metric("gauge", _SUITE,
        "Of the latest scheduled run. Absent when that run decided nothing."),
    "suite_cases": Metric("gauge", f"{_SUITE} outcome",
        "The cases of the latest scheduled run, by outcome."),
    "suite_baseline_ratio": Metric("gauge", _SUITE,
        "The usual pass ratio, as the detector has learned it."),
    "suite_info": Metric("gauge", f"{_SUITE} severity runbook",
        "Always 1. It also carries the suite's own labels."),
    "suite_last_run_timestamp_seconds": Metric("gauge", _SUITE,
        "When the latest scheduled run ended."),
    "suite_due_timestamp_seconds": Metric("gauge", _SUITE,
        "The oldest due time that is not finished. Far in the past, the monitor is stuck."),
    "suite_deadline_seconds": Metric("gauge", _SUITE,
        "How long a run may take."),
    "suite_paused": Metric("gauge", _SUITE,
        "1 while the whole suite is paused."),
    "suite_paused_cases": Metric("gauge", _SUITE,
        "How many of its cases are paused."),
    "suite_silenced": Metric("gauge", _SUITE,
        "1 while a silence or a maintenance window mutes the whole suite."),
    "suite_runs_total": Metric("counter", _SUITE,
        "Scheduled runs."),
    "suite_skipped_runs_total": Metric("counter", _SUITE,
        "Due times that passed unplayed, because a run was too slow or no daemon was up."),
    "suite_reruns_total": Metric("counter", _SUITE,
        "Extra plays of suspect cases."),
    "suite_failures_total": Metric("counter", f"{_SUITE} outcome reason",
        "Scheduled plays that did not pass, by reason."),
    "suite_failed_teardowns_total": Metric("counter", _SUITE,
        "Plays whose clean-up failed."),
    "turn_duration_seconds": Metric("histogram", _SUITE,
        "The bot's time for a reply in scheduled plays, without our queueing or judging."),
    "case_results_total": Metric("counter", f"{_CASE} outcome",
        "Scheduled plays, by outcome."),
    "case_last_outcome": Metric("gauge", _CASE,
        "Of its latest scheduled play: 0 pass, 1 inconclusive, 2 fail, 3 error."),
    "case_baseline_ratio": Metric("gauge", _CASE,
        "Its usual pass rate, as the detector has learned it."),
    "incident_open": Metric("gauge", _INCIDENT,
        "1 for each case in an open incident. Absent otherwise."),
    "incident_silenced": Metric("gauge", _INCIDENT,
        "Beside each series of incident_open: 1 while that case is muted, else 0."),
    "incidents": Metric("gauge", "bot kind",
        "Open incidents."),
    "bot_model_info": Metric("gauge", "bot model",
        "Always 1. The model that the bot reports."),
    "changes_total": Metric("counter", "bot kind",
        "Change events, marks among them."),
    "last_change_timestamp_seconds": Metric("gauge", "bot kind",
        "When the latest change of this kind took place."),
    "llm_calls_total": Metric("counter", "role result",
        "Calls to the judge, the generator and the embeddings."),
    "llm_tokens_total": Metric("counter", "role direction",
        "Their input and output tokens."),
    "llm_budget": Metric("gauge", "unit",
        "The calls and the tokens that a day may take."),
    "llm_budget_used": Metric("gauge", "unit",
        "Those taken since 00:00 UTC."),
    "notifications_total": Metric("counter", "receiver result",
        "Attempts to deliver: sent, failed (to be tried again) or given_up."),
    "notifications_pending": Metric("gauge", "receiver",
        "Notifications that the receiver has not accepted yet."),
    "notification_oldest_pending_timestamp_seconds": Metric("gauge", "receiver",
        "When the oldest of them was stored. Absent when there is none."),
    "store_up": Metric("gauge", "",
        "1 while this process can read and write the store."),
    "config_last_reload_successful": Metric("gauge", "",
        "0 while this process runs an older configuration than its files hold."),
    "config_last_reload_success_timestamp_seconds": Metric("gauge", "",
        "When this process last loaded its configuration."),
    "page_info": Metric("gauge", "url",
        "Always 1. The `public_url`, if one is set, for links in alerts."),
    "build_info": Metric("gauge", "version",
        "Always 1."),
}
# fmt: on
