"""Before the judge's verdicts page anyone, it must still pass what it passed before."""

from collections.abc import Mapping

from monitor.detection import spread
from monitor.detection.decisions import Rejudge
from monitor.detection.state import CaseState, JudgeCheck, SuiteState
from monitor.detection.watched import WatchedSuite
from monitor.records.plays import Play

_TRIES_BEFORE_BLIND = 3
_FAILURES_WITHOUT_JUDGE = 3  # in a row, to show a fault that is not the judge's
_WAITING = (JudgeCheck.ASKED, JudgeCheck.SILENT)


def was_judged(play: Play) -> bool:
    return any(verdict.judged for turn in play.turns for verdict in turn.verdicts)


def note_failure(case: CaseState, play: Play) -> None:
    failed = [verdict for turn in play.turns for verdict in turn.verdicts if verdict.held is False]
    only_judge = failed and all(verdict.judged for verdict in failed)
    case.judged_lately = _FAILURES_WITHOUT_JUDGE if only_judge else max(case.judged_lately - 1, 0)


def ask_where_needed(state: SuiteState, now: float) -> None:
    dropped = spread.confirmed(state.wrong_spread)
    for name, case in state.cases.items():
        if not (case.wrong.confirmed or (dropped and name in dropped.cases)):
            case.judge_check = None
        elif not (case.judged_lately and case.good_plays):
            # A drifted judge must not hide a fault that needs no judge.
            if not case.judged_lately or case.judge_check is not JudgeCheck.DRIFTED:
                case.judge_check = JudgeCheck.STEADY
        elif not case.judge_check:
            case.judge_check = JudgeCheck.ASKED
            state.rejudge_at = now


def wanted(state: SuiteState) -> Rejudge | None:
    plays = tuple(play for case in _waiting(state) for play in case.good_plays)
    return Rejudge(plays, state.rejudge_at) if plays else None


def take_answers(
    state: SuiteState, suite: WatchedSuite, still_good: Mapping[str, bool | None], now: float
) -> None:
    for case in _waiting(state):
        answers = [still_good[play] for play in case.good_plays if play in still_good]
        if answers and all(answer is None for answer in answers):
            continue
        drifted = answers.count(False) > answers.count(True)
        case.judge_check = JudgeCheck.DRIFTED if drifted else JudgeCheck.STEADY
    unanswered = _waiting(state)
    state.unanswered_rejudges = state.unanswered_rejudges + 1 if unanswered else 0
    pause = max(suite.settings.confirm_for, 1) * 2 ** min(state.unanswered_rejudges, 10) / 2
    state.rejudge_at = now + min(pause, 3600)
    if state.unanswered_rejudges >= _TRIES_BEFORE_BLIND:
        for case in unanswered:
            case.judge_check = JudgeCheck.SILENT


def _waiting(state: SuiteState) -> list[CaseState]:
    return [case for case in state.cases.values() if case.judge_check in _WAITING]
