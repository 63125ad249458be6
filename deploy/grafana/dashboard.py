"""Writes botcanary.json: `make docs`.

Every replica exports the same stored totals, so each query takes the `max` of a series over the
replicas before it sums anything.
"""

import json
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard as builders
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as models

from deploy.grafana import panels
from deploy.grafana.panels import DATASOURCE, figure, graph, link, listing, timeline

JSON_FILE = Path(__file__).with_name("botcanary.json")

JOB = 'job="$job"'
BOT = f'{JOB}, bot=~"$bot"'
SUITE = f'{BOT}, suite=~"$suite"'
SUITE_NAME = "{{bot}} / {{suite}}"


def suite_link(bot="__field.labels.bot", suite="__field.labels.suite"):
    return link("Open the suite", f"/suites/${{{bot}:percentencode}}/${{{suite}:percentencode}}")


def fresh(series):
    """A replica that has lost the store repeats what it last read."""
    return f"({series} and on (instance) botcanary_store_up{{{JOB}}} == 1)"


def by_suite(metric):
    return f"max by (bot, suite) ({fresh(f'botcanary_{metric}{{{SUITE}}}')})"


def overdue():
    """1 or 0 for each suite."""
    late = f"time() - {by_suite('suite_due_timestamp_seconds')}"
    return f"({late} > bool {by_suite('suite_deadline_seconds')})"


def latest_cases(outcomes):
    series = f'botcanary_suite_cases{{{SUITE}, outcome=~"{outcomes}"}}'
    # One replica's counts, since two that were scraped a run apart would add up to too many.
    one = f"topk by (bot, suite) (1, {fresh(f'botcanary_suite_runs_total{{{SUITE}}}')})"
    return f"{series} and on (instance, bot, suite) {one}"


def a_minute(labels, series):
    return f"60 * max by ({labels}) (rate({series}[$__rate_interval]))"


def now():
    yield figure(
        "Monitor",
        "Whether any replica is scraped, reaches its store and keeps up with the chosen suites.",
        # A Pushgateway or a textfile goes on saying `store_up` after the last round.
        f"max(botcanary_store_up{{{JOB}}}) * (2 - (max({overdue()}) or vector(0))) or vector(-1)",
        {},
        names={
            -1: ("Absent", "red"),
            0: ("No store", "red"),
            1: ("Behind", "red"),
            2: ("Up", "green"),
        },
    )
    yield figure(
        "Open incidents",
        "Of the chosen bots, in any suite, muted ones included.",
        f"sum(max by (bot, kind) ({fresh(f'botcanary_incidents{{{BOT}}}')}))",
        {0: "green", 1: "red"},
    ).data_links([link("Open botcanary", "/")])
    yield figure(
        "Passing",
        "The share of all cases that passed in their latest run. "
        "Inconclusive ones and those of overdue suites did not.",
        f"sum(({latest_cases('pass')}) * on (bot, suite) (1 - {overdue()}))"
        f" / sum({latest_cases('.+')})",
        {0: "orange", 1: "green"},
        unit="percentunit",
    )
    yield figure(
        "Inconclusive cases",
        "In the latest runs, botcanary could not tell how these did.",
        f"sum({latest_cases('inconclusive')})",
        {0: "green", 1: "orange"},
    )
    yield figure(
        "Overdue suites",
        "Their run is not finished, and its deadline has passed.",
        f"sum({overdue()})",
        {0: "green", 1: "red"},
    )
    yield figure(
        "Paused or muted suites",
        "By `pause`, `silence` or a maintenance window.",
        f"sum({by_suite('suite_paused')} + {by_suite('suite_silenced')} > bool 0)",
        {0: "text", 1: "orange"},
    )
    labels = ["severity", "kind", "bot", "suite", "case"]
    yield (
        listing(
            "Cases in open incidents",
            "Empty while there is no incident, and while the monitor is absent.",
            f"min by ({', '.join(labels)}) (botcanary_incident_silenced{{{SUITE}}})",
            {label: label.title() for label in labels} | {"Value": "Muted"},
            width=18,
        )
        .no_value("None reported")
        .override_by_name("Muted", panels.value_names({0: ("no", None), 1: ("yes", None)}))
        .data_links([suite_link("__data.fields.Bot", "__data.fields.Suite")])
    )
    yield listing(
        "Models",
        "As each bot reports it.",
        f"group by (bot, model) (botcanary_bot_model_info{{{BOT}}})",
        {"bot": "Bot", "model": "Model"},
        width=6,
    )


def results():
    yield (
        graph(
            "Pass rate against baseline",
            "Each suite's latest run, and dashed, what botcanary has learned as usual. "
            "A gap is a run that decided nothing.",
            "percentunit",
            [
                (SUITE_NAME, by_suite("suite_pass_ratio")),
                (f"{SUITE_NAME}, usual", by_suite("suite_baseline_ratio")),
            ],
            width=24,
        )
        .max(1)
        .line_interpolation(common.LineInterpolation.STEP_AFTER)
        .override_by_query("B", panels.dashed())
        .data_links([suite_link()])
    )
    outcome = f"botcanary_case_last_outcome{{{SUITE}}}"
    yield timeline(
        "Cases",
        "The outcome of each case's latest scheduled play; zoomed out, the worst of each step.",
        f"{SUITE_NAME} / {{{{case}}}}",
        f"max by (bot, suite, case) (max_over_time({outcome}[$__interval]) or {outcome})",
        {
            0: ("pass", "green"),
            1: ("inconclusive", "gray"),
            2: ("fail", "orange"),
            3: ("error", "red"),
        },
    ).data_links([suite_link()])
    failures = a_minute("bot, suite, outcome, reason", f"botcanary_suite_failures_total{{{SUITE}}}")
    yield (
        graph(
            "Failures by reason",
            "Scheduled plays a minute that did not pass.",
            "none",
            [("{{outcome}}: {{reason}}", f"sum by (outcome, reason) ({failures}) > 0")],
        )
        .draw_style(common.GraphDrawStyle.BARS)
        .fill_opacity(60)
        .no_value("None reported")
    )
    buckets = a_minute("bot, suite, le", f"botcanary_turn_duration_seconds_bucket{{{SUITE}}}")
    yield (
        graph(
            "Latency",
            "The bot's time for one reply, without botcanary's queueing or judging.",
            "s",
            [
                (f"{SUITE_NAME}, p{rank}", f"histogram_quantile({rank / 100}, {buckets})")
                for rank in (95, 50)
            ],
        )
        .show_points(common.VisibilityMode.ALWAYS)
        .override_by_query("B", panels.dashed())
        .data_links([suite_link()])
    )


def spend():
    used, budget = (
        f"max by (unit) (botcanary_llm_{n}{{{JOB}}})" for n in ("budget_used", "budget")
    )
    yield graph(
        "Budget used",
        "Since 00:00 UTC. At 100%, cases that need the LLM are inconclusive.",
        "percentunit",
        [("{{unit}}", f"{used} / {budget}")],
        width=8,
    ).axis_soft_max(1)
    for what, label in (("tokens", "direction"), ("calls", "result")):
        rate = a_minute(f"role, {label}", f"botcanary_llm_{what}_total{{{JOB}}}")
        yield graph(
            f"{what.title()} a minute",
            "Of the judge, the generated user and the embeddings, for all bots.",
            "short",
            [(f"{{{{role}}}}, {{{{{label}}}}}", f"{rate} > 0")],
            width=8,
        )


def health():
    late = f"clamp_min(time() - {by_suite('suite_due_timestamp_seconds')}, 0)"
    yield graph(
        "Time since a run fell due",
        "It drops to 0 when the run ends. A line that keeps rising is a stuck monitor.",
        "s",
        [(SUITE_NAME, late)],
        width=8,
    ).data_links([suite_link()])
    extras = {
        name.replace("_", " "): a_minute("bot, suite", f"botcanary_suite_{name}_total{{{SUITE}}}")
        for name in ("runs", "reruns", "skipped_runs", "failed_teardowns")
    }
    yield graph(
        "Runs a minute",
        "Reruns are extra plays of suspect cases. Skipped runs are due times that passed unplayed.",
        "none",
        [(name, f"sum({rate})") for name, rate in extras.items()],
        width=8,
    )
    pending = f"max by (receiver) ({fresh(f'botcanary_notifications_pending{{{JOB}}}')})"
    failed = a_minute("receiver", f'botcanary_notifications_total{{{JOB}, result!="sent"}}')
    yield graph(
        "Undelivered notifications",
        "To botcanary's own receivers, if it has any.",
        "none",
        [("{{receiver}}, waiting", pending), ("{{receiver}}, failures a minute", failed)],
        width=8,
    )
    store, reload = (
        f"min by (instance) (botcanary_{name}{{{JOB}}})"
        for name in ("store_up", "config_last_reload_successful")
    )
    yield timeline(
        "Replicas",
        "A gap is a replica that Prometheus could not scrape.",
        "{{instance}}, version {{version}}",
        f"group by (instance, version) (botcanary_build_info{{{JOB}}})"
        f" * on (instance) group_left () ({store} * (1 + {reload}))",
        {0: ("no store", "red"), 1: ("reload failed", "orange"), 2: ("ok", "green")},
    ).height(6)


def variables():
    def choice(name, series):
        return (
            builders.QueryVariable(name)
            .label(name.title())
            .datasource(DATASOURCE)
            .query(f"label_values({series}, {name})")
            .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
            .sort(models.VariableSort.ALPHABETICAL_ASC)
        )

    yield builders.DatasourceVariable("datasource").label("Data source").type("prometheus")
    yield choice("job", "botcanary_build_info")
    for name, within in (("bot", JOB), ("suite", BOT)):
        several = choice(name, f"botcanary_suite_info{{{within}}}").multi(True).include_all(True)
        yield several.all_value(".+").current(models.VariableOption(True, ["All"], ["$__all"]))
    address = "http://127.0.0.1:9753"
    yield (
        builders.TextBoxVariable("botcanary_url")
        .label("botcanary's address")
        .description("Its `public_url`, for the links.")
        .default_value(address)
        .current(models.VariableOption(True, address, address))
    )


def annotations():
    def changes(kinds):
        return f"botcanary_last_change_timestamp_seconds{{{BOT}, {kinds}}}"

    def marks(name, colour, title, labels, times):
        return (
            builders.AnnotationQuery()
            .name(name)
            .datasource(DATASOURCE)
            .icon_color(colour)
            .expr(f"1000 * max by ({labels}) ({times})")
            .use_value_for_time(True)
            .title_format(title)
            .placement(None)
        )

    model, other = changes('kind="model"'), changes('kind!="model"')
    named = f"{model} * on (instance, bot) group_left (model) botcanary_bot_model_info{{{BOT}}}"
    yield marks("Model changes", "purple", "{{bot}} now runs {{model}}", "bot, model", named)
    yield marks("Marks and other changes", "blue", "{{bot}}: {{kind}}", "bot, kind", other)


def render():
    board = (
        builders.Dashboard("botcanary")
        .uid("botcanary")
        .description("Test conversations with production chatbots.")
        .tags(["botcanary"])
        .time("now-6h", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(link("Open botcanary", "/").icon("external link"))
        .variables(list(variables()))
        .annotations(list(annotations()))
    )
    rows = {"Now": now, "Results": results, "LLM spend": spend, "The monitor itself": health}
    for title, row in rows.items():
        board.with_row(builders.Row(title))
        for panel in row():
            board.with_panel(panel)
    built = board.build()
    for number, panel in enumerate(built.panels, 1):
        panel.id_val = number
    return json.dumps(built, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    JSON_FILE.write_text(render(), "utf-8")
