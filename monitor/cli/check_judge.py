"""`botcanary check-judge`."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from monitor.cli import common
from monitor.conditions.ai import AiCondition, Example
from monitor.config.secrets import scrub
from monitor.config.templates import Template, Variables
from monitor.llm.client import Llm
from monitor.project.loader import load_project
from monitor.project.selection import select
from monitor.records.outcomes import PlayError
from monitor.records.plays import Exchange, Play, Reply, ToolCall
from monitor.records.text import count, one_line
from monitor.runner.rejudge import recorded_scene
from monitor.runner.script import Script
from monitor.runner.variables import PlayVariables, new_id

_AT_ONCE = 4
_WORDS = {True: "pass", False: "fail", None: "undecided"}


@dataclass
class Trial:
    script: Script
    condition: AiCondition
    variables: Variables
    exchange: Exchange
    label: bool
    held: bool | None = None
    observed: str = ""

    @property
    def heading(self) -> tuple[str, str, str]:
        key = self.script.key
        return key.suite, key.case, scrub(self.condition.wording(self.variables))

    @property
    def reply(self) -> str:
        return scrub(self.exchange.reply.text) if self.exchange.reply else ""


def check_judge(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE_FILE", help="By default, those in monitor.yaml."),
    ] = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    suite: common.SuiteFilter = None,
    case: common.CaseFilter = None,
    repeat: Annotated[int, typer.Option(min=1, max=100, help="Verdicts on each example.")] = 1,
    min_agreement: Annotated[
        float, typer.Option(min=0, max=1, help="The share of verdicts that has to agree.")
    ] = 1,
    json: common.JsonOption = False,
) -> None:
    """Try the judge on the `examples` of AI conditions. Sends nothing to a bot.

    Exits 0 if it agrees with them, 1 if it does not, 2 if there are none or on bad configuration,
    and 3 if some verdicts could not be had.
    """
    with common.reporting_bad_input():
        project = load_project(config, files or (), sends_alerts=False)
        scripts = select(project.scripts, suites=suite or (), cases=case or ())
        trials = list(_trials(scripts, repeat))
    if not trials or not project.settings.llm:
        common.stop(
            "No condition has `examples`. Add some, like this:\n"
            "  - judge:\n"
            "      criterion: The bot promises no refund.\n"
            "      examples: {pass: [I will pass this on.], fail: [You get your money back.]}"
        )
    common.run_async(_hold(trials, Llm(project.settings.llm)))

    decided = [trial for trial in trials if trial.held is not None]
    agreement = _agreeing(decided) / len(decided) if decided else None
    typer.echo(_as_json(trials, agreement) if json else "\n".join(_for_people(trials, agreement)))
    if agreement is not None and agreement < min_agreement:
        raise typer.Exit(common.EXIT_FAILED)
    raise typer.Exit(common.EXIT_INCONCLUSIVE if len(decided) < len(trials) else 0)


def _trials(scripts: Sequence[Script], repeat: int) -> Iterator[Trial]:
    # Rows, bots and turns share their conditions. Each wording is tried once.
    seen = set()
    play_id = new_id()
    for script in scripts:
        variables = PlayVariables(script, play_id, Play(play_id, *script.key, "", time.time())).all
        for turn in script.case.turns:
            variables |= {name: f"{{{{ {name} }}}}" for name in turn.capture}
            for check in (*turn.conditions, *script.always):
                for condition in check.leaves:
                    if not isinstance(condition, AiCondition) or not condition.examples:
                        continue
                    if (key := (id(condition), check.expected(variables))) in seen:
                        continue
                    seen.add(key)
                    for example, label in condition.examples.labelled() * repeat:
                        exchange = _exchange(example, turn.user.text, variables)
                        yield Trial(script, condition, variables, exchange, label)


def _exchange(example: Example, asked: Template | None, variables: Variables) -> Exchange:
    user = example.user or asked
    calls = [ToolCall(call.name, call.args, call.result) for call in example.tool_calls]
    reply = Reply(example.reply.preview(variables), tool_calls=calls)
    return Exchange(user.preview(variables) if user else "", reply)


async def _hold(trials: list[Trial], llm: Llm) -> None:
    async def work(queue: Iterator[Trial]) -> None:
        for trial in queue:
            scene = recorded_scene(trial.script, [trial.exchange], trial.variables, llm)
            try:
                [finding] = await trial.condition.consult([trial.condition], scene)
                trial.held, trial.observed = finding.held, scrub(finding.observed)
            except PlayError as error:
                trial.observed = scrub(f"{error.detail}: {error.quote}".removesuffix(": "))

    queue = iter(trials)
    async with aclosing(llm):
        await asyncio.gather(*(work(queue) for _ in range(_AT_ONCE)))


def _agreeing(trials: Sequence[Trial]) -> int:
    return sum(trial.held is trial.label for trial in trials)


def _for_people(trials: list[Trial], agreement: float | None) -> Iterator[str]:
    for (suite, case, wording), grouped in groupby(trials, lambda trial: trial.heading):
        group = list(grouped)
        yield f"{_agreeing(group)}/{len(group)}  {suite}/{case}  {one_line(wording)}"
        for trial in group:
            if trial.held is not trial.label:
                yield f"     should {_WORDS[trial.label]}: {one_line(trial.reply)}"
                yield f"       {_WORDS[trial.held]}: {one_line(trial.observed, 400)}"
    verdicts = [trial.held for trial in trials if trial.held is not trial.label]
    share = "" if agreement is None else f" ({agreement:.0%})"
    yield (
        f"\nAgreed on {_agreeing(trials)} of {count(len(trials) - verdicts.count(None), 'verdict')}"
        f"{share}: {verdicts.count(True)} wrongly passed, {verdicts.count(False)} wrongly failed"
        + (f"; {verdicts.count(None)} undecided." if None in verdicts else ".")
    )


def _as_json(trials: list[Trial], agreement: float | None) -> str:
    examples: list[dict[str, Any]] = [
        dict(zip(("suite", "case", "condition"), trial.heading, strict=True))
        | {"reply": trial.reply, "should": _WORDS[trial.label], "verdict": _WORDS[trial.held]}
        | {"reason": trial.observed}
        for trial in trials
    ]
    report = {"agreement": agreement, "examples": examples}
    return orjson.dumps(report, option=orjson.OPT_INDENT_2).decode()
