"""`botcanary calibrate`."""

from collections import Counter, defaultdict
from contextlib import aclosing
from typing import Annotated

import typer

from monitor.alerts.text import percent
from monitor.cli import common
from monitor.cli.run import progress
from monitor.cli.stored import opened_store
from monitor.cli.tables import table
from monitor.project.loader import load_project
from monitor.project.selection import select
from monitor.records.outcomes import Outcome, pass_ratio
from monitor.records.plays import CaseKey
from monitor.records.runs import CaseSummary, Run, RunKind, SuiteKey
from monitor.runner.script import Script
from monitor.runner.variables import new_id
from monitor.store import suites
from monitor.watch.actions import RefusedError
from monitor.watch.muting import Muting
from monitor.watch.watch import Watch

_MOST_UNANSWERED = 5  # runs in a row


def calibrate(
    names: Annotated[list[str], typer.Argument(metavar="SUITE", help="The suites, by name.")],
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    case: common.CaseFilter = None,
    times: Annotated[int, typer.Option(min=1, max=10_000, help="Plays of each case.")] = 320,
    yes: common.YesOption = False,
) -> None:
    """Play suites many times now, while the bot is healthy, to give a rare schedule its baseline.

    The plays teach the detector what is normal. They count in no pass rate.
    """
    with common.reporting_bad_input():
        project = load_project(config)
        scripts = select(project.scripts, bots=bot or (), suites=names, cases=case or ())
    common.confirm_side_effects(scripts, yes=yes)
    with opened_store(project.settings, create=True) as store:
        outcomes = common.run_async(_calibrate(Watch(store, project, guest=True), scripts, times))
        with store.reading() as db:
            summaries = {key: suites.summary(db, key) for key in {each[:2] for each in outcomes}}
    rows = [["BOT", "CASE", "PASSED", "BASELINE"]]
    for key, seen in outcomes.items():
        baseline = summaries[key[:2]].cases.get(key.case, CaseSummary()).baseline
        passed = f"{seen[Outcome.PASS]}/{seen.total() - seen[Outcome.INCONCLUSIVE]}"
        learned = "none" if baseline is None else percent(baseline)
        rows.append([key.bot, f"{key.suite}/{key.case}", passed, learned])
    typer.echo("\n".join(table(rows)))
    if any(pass_ratio(seen) is None for seen in outcomes.values()):
        common.stop("some cases were inconclusive in every play", common.EXIT_INCONCLUSIVE)
    if any(pass_ratio(seen) == 0 for seen in outcomes.values()):
        common.stop("some cases never passed, which cannot be normal", common.EXIT_FAILED)


async def _calibrate(
    watch: Watch, scripts: list[Script], times: int
) -> dict[CaseKey, Counter[Outcome]]:
    by_suite: defaultdict[SuiteKey, list[Script]] = defaultdict(list)
    for script in scripts:
        by_suite[script.key.bot, script.key.suite].append(script)
    outcomes = {script.key: Counter[Outcome]() for script in scripts}
    async with aclosing(watch):
        with watch.holder.renewing(), progress(len(scripts) * times) as advance:
            for key, of_suite in by_suite.items():
                unanswered = 0
                for _ in range(times):
                    await _refuse_if_paused(watch, of_suite)
                    run = Run(new_id(), *key, RunKind.CALIBRATION, watch.clock())
                    await watch.play_extra(run, of_suite, advance)
                    for name, reason in run.reasons.items():
                        outcomes[CaseKey(*key, name)][reason.outcome] += 1
                    is_answered = run.outcomes.keys() & {Outcome.PASS, Outcome.FAIL}
                    unanswered = 0 if is_answered else unanswered + 1
                    if unanswered == _MOST_UNANSWERED:
                        why = ", ".join(sorted(set(run.reasons.values())))
                        common.stop(
                            f"stopped: {unanswered} runs of {key[1]} in a row got no answer that "
                            f"could be checked ({why})",
                            common.EXIT_INCONCLUSIVE,
                        )
    return outcomes


async def _refuse_if_paused(watch: Watch, scripts: list[Script]) -> None:
    muting = await watch.store.read(Muting, watch.plan.settings, watch.clock())
    for script in scripts:
        if pause := muting.case_pause(script.key):
            raise RefusedError(f"{script.key.suite}/{script.key.case} is paused: {pause.reason}")
