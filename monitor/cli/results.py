"""The results of `run`: for people, as JSON and as JUnit XML."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import orjson
from typer import style

from monitor.cli.common import EXIT_FAILED, EXIT_INCONCLUSIVE
from monitor.cli.tables import table
from monitor.cli.transcript import COLOURS, headline, transcript, unstyle
from monitor.config.values import format_duration
from monitor.records.outcomes import Outcome, pass_ratio
from monitor.records.plays import Play
from monitor.records.text import count, one_line

K = TypeVar("K")

_WORDS = {Outcome.PASS: "passed", Outcome.FAIL: "failed", Outcome.INCONCLUSIVE: "inconclusive"}


class Timing(NamedTuple):
    seconds: float  # of the whole run
    latencies: list[float]  # of each reply

    def percentiles(self) -> dict[str, float] | None:
        times = sorted(self.latencies)
        return {f"p{p}": times[(len(times) * p - 1) // 100] for p in (50, 95)} if times else None


def exit_code(plays: list[Play]) -> int:
    outcomes = {play.outcome for play in plays}
    if outcomes & {Outcome.FAIL, Outcome.ERROR}:
        return EXIT_FAILED
    return EXIT_INCONCLUSIVE if Outcome.INCONCLUSIVE in outcomes else 0


def is_notable(play: Play) -> bool:
    return bool(play.detail or play.teardown_error)


def for_people(plays: list[Play], timing: Timing, *, verbose: bool) -> Iterator[str]:
    notable = [play for play in plays if verbose or is_notable(play)]
    for first, *alike in _grouped(notable, lambda p: p.id if verbose else _trouble(p)).values():
        yield from (headline(first), *transcript(first, everything=verbose))
        if alike:
            yield f"  and {count(len(alike), 'more play')} like it"
        yield ""
    yield from _table(plays)
    totals = Counter(play.outcome for play in plays)
    counts = [style(_counted(totals[o], o), fg=COLOURS[o]) for o in Outcome if totals[o]]
    summary = f"{', '.join(counts)} in {format_duration(timing.seconds)}"
    if latency := timing.percentiles():
        p50, p95 = format_duration(latency["p50"]), format_duration(latency["p95"])
        summary += f"; a turn took {p50} (p50), {p95} (p95)"
    yield from ("", summary)


def as_json(plays: list[Play], timing: Timing) -> bytes:
    totals = Counter(play.outcome for play in plays)
    summary = {
        **{outcome.value: totals[outcome] for outcome in Outcome},
        "pass_ratio": pass_ratio(totals),
        "duration": timing.seconds,
        "latency": timing.percentiles(),
    }
    report = {"summary": summary, "plays": [play.as_json() for play in plays]}
    return orjson.dumps(report, default=str)


def as_junit(plays: list[Play]) -> bytes:
    from xml.etree import ElementTree as xml

    root = xml.Element("testsuites", _junit_totals(plays), name="botcanary")
    for (bot, name), of_suite in _grouped(plays, lambda play: (play.bot, play.suite)).items():
        suite = xml.SubElement(root, "testsuite", _junit_totals(of_suite), name=f"{bot}.{name}")
        for play in of_suite:
            names = {"classname": f"{bot}.{name}", "name": play.case}
            case = xml.SubElement(suite, "testcase", names, time=f"{play.duration:.3f}")
            if play.outcome is not Outcome.PASS:
                # Not "skipped" for an inconclusive play, which a CI server would show as green.
                tag = "failure" if play.outcome is Outcome.FAIL else "error"
                message = f"{play.outcome}: {one_line(play.detail)}"
                problem = xml.SubElement(case, tag, type=play.reason.value, message=message)
                problem.text = unstyle("\n".join(transcript(play)))
            if play.teardown_error:
                xml.SubElement(case, "system-err").text = one_line(play.teardown_error, 2000)
    document: bytes = xml.tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _trouble(play: Play) -> object:
    """A failure that recurs is shown once for its case; a bot that is down, once for all."""
    case = play.key if play.outcome is Outcome.FAIL else play.bot
    return case, play.detail, play.teardown_error


def _counted(number: int, outcome: Outcome) -> str:
    return f"{number:,} {_WORDS[outcome]}" if outcome in _WORDS else count(number, "error")


def _table(plays: list[Play]) -> Iterator[str]:
    """A row a suite and a column a bot, with the cases that differ or did not always pass."""
    bots = list(dict.fromkeys(play.bot for play in plays))
    rows = [["", *bots]]
    for suite, of_suite in _grouped(plays, lambda play: play.suite).items():
        rows.append([suite, *_cells(of_suite, bots)])
        for case, of_case in _grouped(of_suite, lambda play: play.case).items():
            if any(play.outcome is not Outcome.PASS for play in of_case):
                rows.append([f"  {case}", *_cells(of_case, bots)])
    return table(rows if len(bots) > 1 else rows[1:])


def _cells(plays: list[Play], bots: list[str]) -> Iterator[str]:
    for bot in bots:
        totals = Counter(play.outcome for play in plays if play.bot == bot)
        worst = next((outcome for outcome in list(Outcome)[1:] if totals[outcome]), Outcome.PASS)
        undecided = totals[Outcome.INCONCLUSIVE]
        decided = totals.total() - undecided
        parts = [f"{totals[Outcome.PASS]}/{decided} passed"] * bool(decided)
        parts += [f"{undecided} inconclusive"] * bool(undecided)
        yield style(", ".join(parts), fg=COLOURS[worst]) if parts else "-"


def _grouped(plays: list[Play], key: Callable[[Play], K]) -> dict[K, list[Play]]:
    groups: dict[K, list[Play]] = {}
    for play in plays:
        groups.setdefault(key(play), []).append(play)
    return groups


def _junit_totals(plays: list[Play]) -> dict[str, str]:
    totals = Counter(play.outcome for play in plays)
    return {
        "tests": str(len(plays)),
        "failures": str(totals[Outcome.FAIL]),
        "errors": str(totals[Outcome.ERROR] + totals[Outcome.INCONCLUSIVE]),
        "time": f"{sum(play.duration for play in plays):.3f}",
    }
