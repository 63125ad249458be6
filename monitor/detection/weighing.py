"""Takes a batch of plays to the evidence that each bears on."""

from collections.abc import Sequence
from dataclasses import dataclass

from monitor.detection import (
    baseline,
    caching,
    evidence,
    judge_drift,
    outage,
    reruns,
    spread,
    witnesses,
)
from monitor.detection.decisions import Source
from monitor.detection.spread import Sample
from monitor.detection.state import (
    BotState,
    CaseState,
    Excursion,
    Onset,
    Phase,
    Spread,
    SuiteState,
    Track,
)
from monitor.detection.symptoms import ERRORS, UNDECIDED, WRONG, Symptom
from monitor.detection.thresholds import thresholds
from monitor.detection.watched import Installation, WatchedSuite
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play

_GOOD_PLAYS_TO_REJUDGE = 3


def weigh(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    installation: Installation,
    plays: Sequence[Play],
    source: Source,
    now: float,
) -> None:
    if source is Source.CALIBRATION:
        _calibrate(state, suite, plays)
        return
    scheduled = source is Source.SCHEDULED
    plan = reruns.Plan() if scheduled else reruns.plan(bot, state, suite)
    _count_reruns(state, suite, plays, plan, scheduled)
    for play in plays:
        if play.outcome is not Outcome.INCONCLUSIVE:
            state.cases[play.case].error_play = play.id if play.outcome is Outcome.ERROR else None
    probes = plays if scheduled else [play for play in plays if play.case in plan.probes]
    outage.observe(bot, state, suite, installation, probes, scheduled, now)
    witnesses.release(bot, suite, min((play.started_at for play in plays), default=now))

    batch = _Batch(state, suite, installation, scheduled, set(plan.sweep), outage.looks_down(state))
    outcomes = {play.outcome for play in plays}
    batch.wrong = [] if state.wrong_spread or Outcome.FAIL in outcomes else None
    batch.errors = [] if state.error_spread or Outcome.ERROR in outcomes else None
    for play in plays:
        batch.add(play)
    state.wrong_spread = batch.weigh_spread(state.wrong_spread, WRONG, batch.wrong, now)
    state.error_spread = batch.weigh_spread(state.error_spread, ERRORS, batch.errors, now)
    if scheduled:
        state.runs += 1
        state.run_at = min((play.started_at for play in plays), default=now)
        _learn(state, suite)
    state.played_at = now
    judge_drift.ask_where_needed(state, now)


@dataclass(slots=True)
class _Batch:
    state: SuiteState
    suite: WatchedSuite
    installation: Installation
    scheduled: bool
    sweep: set[str]
    down: bool
    # For the evidence over the whole suite. None while there is none, and this batch adds none.
    wrong: list[Sample] | None = None
    errors: list[Sample] | None = None

    def add(self, play: Play) -> None:
        state, outcome = self.state, play.outcome
        case = state.cases[play.case]
        if self.scheduled and (outcome is Outcome.INCONCLUSIVE or case.undecided):
            self._weigh_undecided(case, play)
        if outcome is Outcome.INCONCLUSIVE:
            return
        if not self.down:
            self._weigh(case, case.errors, ERRORS, play, outcome is Outcome.ERROR)
        if outcome is Outcome.ERROR:
            return
        failed = outcome is Outcome.FAIL
        fresh = caching.is_fresh(state, self.suite, case, play)
        if failed:
            judge_drift.note_failure(case, play)
        if not _leaks(self.suite, case, play) and fresh:
            self._weigh(case, case.wrong, WRONG, play, failed)
        if not failed and not case.wrong.excursion and not case.leak:
            _note_good(case, play)

    def _weigh(
        self, case: CaseState, track: Track, symptom: Symptom, play: Play, bad: bool
    ) -> None:
        samples = self.wrong if symptom is WRONG else self.errors
        if bad or track.excursion or samples is not None:
            suite, onset = self.suite, None
            ceiling, tolerance = baseline.ceiling(suite, play.case), suite.settings.tolerance
            if bad or track.excursion:
                onset, state = _onset(case, play), self.state
                # Part of a drop that has already paged is no news.
                dropped = state.wrong_spread if symptom is WRONG else state.error_spread
                allowance = max(spread.present_drop(dropped), tolerance)
                sharers = self.installation.cases
                bars = thresholds(suite, sharers, track.plays, suite.reruns(play.case))
                evidence.observe(track, symptom, bad, onset, bars, suite, ceiling, allowance)
            unbiased = self.scheduled or play.case in self.sweep
            if samples is not None and unbiased and spread.takes_part(track):
                usual = evidence.lowered(baseline.plain_rate(track, symptom, ceiling), tolerance)
                samples.append(Sample(play.case, play.started_at, usual, onset if bad else None))
        if self.scheduled:
            track.held_bad += bad
            track.held_plays += 1

    def _weigh_undecided(self, case: CaseState, play: Play) -> None:
        track = case.undecided = case.undecided or Track()
        bad = play.outcome is Outcome.INCONCLUSIVE
        if bad:
            case.undecided_reason = play.reason
        was_bad = track.excursion is not None and track.excursion.last_bad
        most = baseline.note_undecided(track, recovered=was_bad and not bad)
        if bad or track.excursion:
            bars = thresholds(self.suite, self.installation.cases, self.state.runs)
            evidence.observe(track, UNDECIDED, bad, _onset(case, play), bars, self.suite, most)

    def weigh_spread(
        self, before: Spread | None, symptom: Symptom, samples: list[Sample] | None, now: float
    ) -> Spread | None:
        if samples is None or len(self.suite.cases) < spread.LEAST_CASES:
            return None
        bars = thresholds(self.suite, self.installation.suites, self.state.runs)
        after = spread.observe(before, symptom, samples, bars, self.suite, now)
        if not before:
            return after
        cases = self.state.cases
        tracks = {n: case.wrong if symptom is WRONG else case.errors for n, case in cases.items()}
        if after and after.excursion.phase is not Phase.BUILDING:
            # Cases that have paged by themselves explain the drop.
            after.cases = {n: onset for n, onset in after.cases.items() if not tracks[n].confirmed}
            after = after if after.cases else None
        if not after and (before.excursion.abrupt or spread.confirmed(before)):
            for track in tracks.values():
                baseline.forget_held(track)
        return after


def _onset(case: CaseState, play: Play) -> Onset:
    last_good = case.good_plays[-1] if case.good_plays else None
    return Onset(play.started_at, case.good_at, play.id, last_good)


def _leaks(suite: WatchedSuite, case: CaseState, play: Play) -> bool:
    """Whether a critical case failed, which needs no confirming."""
    failed = play.outcome is Outcome.FAIL
    leaks = failed and suite.by_name[play.case].critical
    if leaks and not case.leak:
        case.leak = Excursion(_onset(case, play), Phase.CONFIRMED)
    if case.leak:
        case.leak.seen.add(failed)
    return leaks


def _note_good(case: CaseState, play: Play) -> None:
    earlier = case.good_plays[1 - _GOOD_PLAYS_TO_REJUDGE :] if judge_drift.was_judged(play) else []
    case.good_plays, case.good_at = [*earlier, play.id], play.started_at


def _count_reruns(
    state: SuiteState,
    suite: WatchedSuite,
    plays: Sequence[Play],
    plan: reruns.Plan,
    scheduled: bool,
) -> None:
    most = suite.settings.max_reruns
    state.sweeps = 0 if scheduled else state.sweeps + bool(plan.sweep)
    state.probings = 0 if scheduled else state.probings + bool(plan.probes)
    for play in plays:
        case = state.cases[play.case]
        case.reruns = 0 if scheduled else case.reruns + 1
        # Being rate-limited, or out of budget, is no time to ask for more.
        if play.outcome is Outcome.INCONCLUSIVE:
            case.reruns = most
    if not plays:
        for name in plan.cases:
            state.cases[name].reruns = most


def _learn(state: SuiteState, suite: WatchedSuite) -> None:
    for name, case in state.cases.items():
        ceiling = baseline.ceiling(suite, name)
        if not (state.wrong_spread or case.wrong.excursion):
            baseline.learn(case.wrong, ceiling)
        if not (state.error_spread or case.errors.excursion):
            baseline.learn(case.errors, ceiling)


def _calibrate(state: SuiteState, suite: WatchedSuite, plays: Sequence[Play]) -> None:
    for play in plays:
        case = state.cases[play.case]
        if play.outcome not in (Outcome.PASS, Outcome.FAIL) or _leaks(suite, case, play):
            continue
        if case.wrong.confirmed or case.leak or spread.confirmed(state.wrong_spread):
            continue
        if caching.is_fresh(state, suite, case, play):
            ceiling = baseline.ceiling(suite, play.case)
            baseline.add(case.wrong, play.outcome is Outcome.FAIL, 1, ceiling)
            baseline.add(case.errors, 0, 1, ceiling)
        if play.outcome is Outcome.PASS and not case.wrong.excursion:
            _note_good(case, play)
