"""Which cases to play again, and when."""

from dataclasses import dataclass, field

from monitor.detection import baseline, caching, outage, spread
from monitor.detection.decisions import Rerun
from monitor.detection.state import BotState, CaseState, Excursion, Phase, SuiteState
from monitor.detection.symptoms import WRONG
from monitor.detection.watched import WatchedSuite

_CASE_EVIDENCE, _SUITE_EVIDENCE = 2.0, 1.0  # from which reruns are worth their cost
_SWEEPS = 5  # of the whole suite, between two scheduled runs
_STEADY = 0.05  # a case that fails more often adds little to a sweep


@dataclass(slots=True)
class Plan:
    """The next batch. Only cases chosen blindly can speak for the bot or the suite as a whole."""

    not_before: float = 0.0
    suspects: list[str] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)  # is the bot down?
    sweep: list[str] = field(default_factory=list)  # has the whole suite dropped?

    @property
    def cases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.suspects + self.probes + self.sweep))


def wanted(bot: BotState, state: SuiteState, suite: WatchedSuite) -> Rerun | None:
    batch = plan(bot, state, suite)
    return Rerun(batch.cases, batch.not_before) if batch.cases else None


def plan(bot: BotState, state: SuiteState, suite: WatchedSuite) -> Plan:
    if not suite.settings.rerun or state.down.confirmed:
        return Plan()
    if any(case.suite == suite.name for each in outage.open_outages(bot) for case in each.cases):
        return Plan()
    # With an outage open, errors need no explaining.
    errors_matter = not outage.is_known(bot, state, suite)
    if outage.looks_down(state) and not errors_matter:
        return Plan()
    plans = []
    at = state.played_at if suite.name in bot.witnesses else _due(state.down.excursion, state)
    if errors_matter and at is not None:
        plans.append(Plan(at, probes=_probes(state, suite, _playable(state, suite))))
    if not outage.looks_down(state):
        plans += _suspects(state, suite, errors_matter)
        plans.append(_sweep(state, suite))
    plans = [each for each in plans if each.cases]
    if not plans:
        return Plan()
    # Those that fall due within a moment of each other go together.
    first = min(each.not_before for each in plans)
    moment = 0 if first <= state.played_at else suite.settings.confirm_for / 4
    plans = [each for each in plans if each.not_before <= first + moment]
    merged = Plan(max(each.not_before for each in plans))
    for each in plans:
        merged.suspects += each.suspects
        merged.probes += each.probes
        merged.sweep += each.sweep
    if not merged.probes and any(_keeps_erring(state.cases[name]) for name in merged.suspects):
        others = [name for name in _playable(state, suite) if not state.cases[name].error_play]
        merged.probes = _probes(state, suite, others)
    return merged


def _suspects(state: SuiteState, suite: WatchedSuite, errors_matter: bool) -> list[Plan]:
    plans = []
    for name, case in state.cases.items():
        if not (case.wrong.excursion or case.errors.excursion) or not _may_play(state, suite, name):
            continue
        times = []
        if errors_matter and (at := _due(case.errors.excursion, state)) is not None:
            times.append(at)
        at = None if spread.confirmed(state.wrong_spread) else _due(case.wrong.excursion, state)
        fresh_from = caching.fresh_from(state, suite, case)
        # If the cache outlasts the interval, the next scheduled run does the work.
        if at is not None and (fresh_from <= at or fresh_from < state.run_at + suite.interval):
            times.append(max(at, fresh_from))
        if times:
            plans.append(Plan(min(times), suspects=[name]))
    return plans


def _sweep(state: SuiteState, suite: WatchedSuite) -> Plan:
    if not state.wrong_spread or state.sweeps >= _SWEEPS:
        return Plan()
    at = _due(state.wrong_spread.excursion, state, _SUITE_EVIDENCE)
    if at is None:
        return Plan()
    steady = []
    for name in _playable(state, suite):
        case = state.cases[name]
        cached = caching.fresh_from(state, suite, case) > at
        rate = baseline.plain_rate(case.wrong, WRONG, 1.0)
        if spread.takes_part(case.wrong) and rate <= _STEADY and not cached:
            steady.append(name)
    return Plan(at, sweep=steady if len(steady) >= spread.LEAST_CASES else [])


def _probes(state: SuiteState, suite: WatchedSuite, names: list[str]) -> list[str]:
    """A few cases from all over the suite, and others each time."""
    if not names or state.probings >= suite.settings.max_reruns:
        return []
    places = (state.probings + i * len(names) // outage.PROBES for i in range(outage.PROBES))
    return list(dict.fromkeys(names[place % len(names)] for place in places))


def _due(
    excursion: Excursion | None, state: SuiteState, enough: float = _CASE_EVIDENCE
) -> float | None:
    if not excursion or excursion.phase is Phase.CONFIRMED:
        return None
    if excursion.phase is Phase.CONFIRMING:
        return max(excursion.fresh_from, state.played_at)
    return state.played_at if excursion.last_bad or max(excursion.scores) >= enough else None


def _keeps_erring(case: CaseState) -> bool:
    """The bot may have gone down in the middle of a run, so the other cases must be asked."""
    excursion = case.errors.excursion
    return excursion is not None and excursion.last_bad and excursion.seen.bad >= 2


def _playable(state: SuiteState, suite: WatchedSuite) -> list[str]:
    return [name for name in state.cases if _may_play(state, suite, name)]


def _may_play(state: SuiteState, suite: WatchedSuite, name: str) -> bool:
    case = state.cases[name]
    return (
        name in suite.by_name
        and suite.reruns(name)
        and case.reruns < suite.settings.max_reruns
        and not (case.wrong.confirmed or case.errors.confirmed or case.leak)
    )
