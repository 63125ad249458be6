"""What the detector remembers. Stored as JSON, so every field has a default.

Outside this package, start from `SuiteState()` and `BotState()`, and read them only through
`standing.py` and `BotState.incidents`.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from monitor.records.incidents import ChangeEvent, Incident
from monitor.records.outcomes import Reason


class Phase(StrEnum):
    BUILDING = "building"  # some evidence
    CONFIRMING = "confirming"  # enough for a suspicion, which fresh plays must bear out
    CONFIRMED = "confirmed"


@dataclass(slots=True)
class Count:
    bad: float = 0
    plays: float = 0

    def add(self, bad: float, plays: float = 1) -> None:
        self.bad += bad
        self.plays += plays


@dataclass(slots=True)
class Onset:
    """Where a case began to look wrong."""

    since: float = 0.0
    good_at: float | None = None
    first_bad_play: str | None = None
    last_good_play: str | None = None


@dataclass(slots=True)
class Excursion:
    """A stretch of plays that looks worse than the baseline."""

    onset: Onset = field(default_factory=Onset)
    phase: Phase = Phase.BUILDING
    scores: list[float] = field(default_factory=list)  # log-likelihood ratios, one for each drop
    seen: Count = field(default_factory=Count)
    last_bad: bool = False
    abrupt: bool = False  # if it is dismissed it was a blip, and is not learned
    fresh_from: float = 0.0
    # Once confirmed:
    recovery: float = 0.0
    recovering: Count = field(default_factory=Count)  # the plays behind `recovery`
    bad_at: float = 0.0
    longest_lull: float = 0.0


@dataclass(slots=True)
class Track:
    """How often one symptom usually shows, and the evidence that it now shows more often."""

    bad: float = 0
    plays: float = 0
    # Scheduled plays that are learned only once nothing is suspect.
    held_bad: int = 0
    held_plays: int = 0
    limit: float = 1.0  # the rate that the baseline may never rise above
    accepted: float = 0.0  # a person has allowed the baseline to rise this far
    last_fault_at: float = 0.0  # the end of the last confirmed excursion
    excursion: Excursion | None = None

    @property
    def confirmed(self) -> Excursion | None:
        excursion = self.excursion
        return excursion if excursion and excursion.phase is Phase.CONFIRMED else None


@dataclass(slots=True)
class Spread:
    """Evidence of a small drop over a whole suite."""

    excursion: Excursion = field(default_factory=Excursion)
    usual: float = 0.0  # the rate of the symptom over the suite, by the baselines
    cases: dict[str, Onset] = field(default_factory=dict)  # those that showed the symptom
    counts: dict[str, Count] = field(default_factory=dict)


class JudgeCheck(StrEnum):
    ASKED = "asked"
    SILENT = "silent"  # asked several times, with no answer
    STEADY = "steady"
    DRIFTED = "drifted"


@dataclass(slots=True)
class Answer:
    """A case's latest answer, to tell a cached copy from a fresh one."""

    digest: int = 0
    release: int = 0  # a digest of the model and version that gave it
    passed: bool = True
    latency: float = 0.0
    first_at: float = 0.0
    last_at: float = 0.0
    counted_at: float = 0.0
    copied: bool = False  # the latest play was too quick to be anything but a copy


@dataclass(slots=True)
class Level:
    """The usual size of a measure, as a logarithm."""

    mean: float = 0.0
    plays: int = 0


@dataclass(slots=True)
class Variants:
    """The value that something usually has, and another that may be replacing it."""

    usual: str = ""
    plays: int = 0
    other: str = ""
    streak: int = 0
    since: float = 0.0
    rotates: bool = False


@dataclass(slots=True)
class Shape:
    fields: dict[str, str] = field(default_factory=dict)  # each path's type; empty if optional
    plays: int = 0
    differing: list[str] = field(default_factory=list)
    streak: int = 0
    since: float = 0.0


@dataclass(slots=True)
class Habits:
    """What a case's conversations usually look like."""

    turns: int = 0
    identity: dict[str, Variants] = field(default_factory=dict)
    tools: Variants = field(default_factory=Variants)
    latency: Level = field(default_factory=Level)
    length: Level = field(default_factory=Level)
    shapes: dict[str, Shape] = field(default_factory=dict)


@dataclass(slots=True)
class CaseState:
    fingerprint: str = ""
    wrong: Track = field(default_factory=Track)
    errors: Track = field(default_factory=Track)
    undecided: Track | None = None
    undecided_reason: Reason | None = None
    error_play: str | None = None  # its latest decided play, if that was an error
    leak: Excursion | None = None  # a critical case has failed
    reruns: int = 0  # since the last scheduled run
    good_plays: list[str] = field(default_factory=list)  # the latest before any suspicion
    good_at: float | None = None
    judged_lately: int = 0  # counts down from a failure to which only the judge objected
    judge_check: JudgeCheck | None = None
    answer: Answer | None = None
    habits: Habits | None = None


@dataclass(slots=True)
class Repeat:
    """How long one answer lasted: seen again after `held` seconds, and gone after `gone`."""

    at: float = 0.0
    held: float = 0.0
    gone: float = 0.0
    failed_case: str = ""  # empty for an answer that passed


@dataclass(slots=True)
class Shift:
    """Runs in a row in which a measure lay far from its usual level, on the same side."""

    runs: int = 0
    since: float = 0.0
    total: float = 0.0


@dataclass(slots=True)
class SuiteState:
    """One for each (bot, suite)."""

    cases: dict[str, CaseState] = field(default_factory=dict)
    runs: int = 0
    run_at: float = 0.0  # when the latest scheduled run began
    played_at: float = 0.0  # when the latest batch ended
    # Rounds of reruns since the last scheduled run.
    sweeps: int = 0
    probings: int = 0
    wrong_spread: Spread | None = None
    error_spread: Spread | None = None
    down: Track = field(default_factory=Track)  # counts batches in which most plays erred
    down_cases: dict[str, Onset] = field(default_factory=dict)
    down_counts: dict[str, Count] = field(default_factory=dict)
    answered_at: float | None = None  # the latest batch in which they did not
    outage: bool = False  # once `down` is confirmed: whether that goes for the whole bot
    rejudge_at: float = 0.0
    unanswered_rejudges: int = 0
    repeats: list[Repeat] = field(default_factory=list)
    cache_lifetime: float = 0.0  # as noticed from `repeats`
    shifts: dict[str, Shift] = field(default_factory=dict)

    def shared_onsets(self) -> list[dict[str, Onset]]:
        """The cases that each kind of suite-wide evidence names."""
        spreads = (self.wrong_spread, self.error_spread)
        return [self.down_cases, *(spread.cases for spread in spreads if spread)]

    def release(self, case: str) -> None:
        for cases in self.shared_onsets():
            cases.pop(case, None)


@dataclass(slots=True)
class Tally:
    """A suite's latest run or probes."""

    at: float = 0.0
    error_share: float = 0.0
    since: float = 0.0  # it has been erring, or answering, without a break

    @property
    def erring(self) -> bool:
        return self.error_share > 0.5


@dataclass(slots=True)
class Identity:
    """A bot's model, fingerprint or version."""

    current: str = ""
    values: list[str] = field(default_factory=list)  # the first few ever seen
    plays: int = 0
    rotating_until: float = 0.0


@dataclass(slots=True)
class BotState:
    """One for each bot, shared by its suites."""

    incidents: list[Incident] = field(default_factory=list)  # the open ones
    resolved: list[Incident] = field(default_factory=list)  # those that a relapse would reopen
    opened: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)
    # Suites asked whether the bot answers them, with the time from which their word counts.
    witnesses: dict[str, float] = field(default_factory=dict)
    changes: list[ChangeEvent] = field(default_factory=list)  # the latest few
    identity: dict[str, Identity] = field(default_factory=dict)
