"""How things stand, for `status`, the metrics, the pages and retention. Changes nothing."""

from dataclasses import dataclass

from monitor.detection import baseline
from monitor.detection.findings import onsets
from monitor.detection.state import BotState, CaseState, JudgeCheck, Phase, SuiteState

FLAKY_BELOW = 0.95


@dataclass(frozen=True, slots=True)
class CaseStanding:
    baseline_rate: float | None  # the usual pass rate; None before any play is learned
    baseline_plays: int
    flaky: bool  # it often fails while nothing is wrong
    suspect: bool  # a suspicion awaits confirmation
    last_good_play: str | None
    first_bad_play: str | None


def case_standings(state: SuiteState) -> dict[str, CaseStanding]:
    """By case name. Cases added since the latest batch are missing."""
    return {name: _standing(state, name, case) for name, case in state.cases.items()}


def suite_baseline(state: SuiteState) -> float | None:
    """The usual pass ratio of a run."""
    rates = [baseline.usual_pass_rate(case) for case in state.cases.values()]
    known = [rate for rate in rates if rate is not None]
    return sum(known) / len(known) if known else None


def noticed_cache_lifetime(state: SuiteState) -> float | None:
    """For how many seconds the bot seems to repeat its answers, if it does."""
    return state.cache_lifetime or None


def plays_to_keep(state: SuiteState) -> set[str]:
    """The last good and first bad plays, which retention should keep longest."""
    kept: set[str | None] = set()
    for name, case in state.cases.items():
        kept.update(case.good_plays)
        for onset in onsets(state, name):
            kept.update((onset.first_bad_play, onset.last_good_play))
    return {play for play in kept if play}


def current_model(bot: BotState) -> str | None:
    """The model that the bot last settled on. It does not follow a rotation."""
    model = bot.identity.get("model")
    return model.current if model else None


def _standing(state: SuiteState, name: str, case: CaseState) -> CaseStanding:
    rate = baseline.usual_pass_rate(case)
    excursions = [track.excursion for track in (case.wrong, case.errors) if track.excursion]
    if name in state.down_cases and state.down.excursion:
        excursions.append(state.down.excursion)
    onset = next(onsets(state, name), None)
    return CaseStanding(
        baseline_rate=rate,
        baseline_plays=round(case.wrong.plays),
        flaky=rate is not None and rate < FLAKY_BELOW and case.wrong.bad + case.errors.bad >= 2,
        suspect=any(each.phase is Phase.CONFIRMING for each in excursions)
        or case.judge_check is JudgeCheck.ASKED,
        last_good_play=case.good_plays[-1] if case.good_plays else None,
        first_bad_play=onset.first_bad_play if onset else None,
    )
