"""A simulated bot and clock around the real detector. The detector's tests use it too."""

import pickle
from dataclasses import dataclass, field, replace
from math import sin, tau
from random import Random

from monitor.detection import detector
from monitor.detection.decisions import Source
from monitor.detection.settings import RegressionSettings
from monitor.detection.state import BotState, SuiteState
from monitor.detection.watched import Installation, WatchedCase, WatchedSuite
from monitor.records.incidents import NoticeKind
from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, Play, Reply, TurnResult

MINUTE, HOUR, DAY, MONTH = 60, 3600, 86400, 30 * 86400
START = 1_800_000_000.0
FLEET = [0.998] * 30 + [0.97] * 12 + [0.90] * 6 + [0.75] * 2
BLIP_SECONDS, BLIP_EVERY = 20, DAY // 2


def suite_of(cases, interval=300, name="suite", settings=None, **more):
    """`cases` is a number, or the cases themselves."""
    if isinstance(cases, int):
        cases = [WatchedCase(f"case-{i}") for i in range(cases)]
    settings = RegressionSettings(**settings or {})
    return WatchedSuite("bot", name, interval, tuple(cases), settings, **more)


@dataclass
class Bot:
    """Passes each case at its own rate, independently unless it caches."""

    rates: dict  # by (suite, case)
    random: Random
    seconds: float = 3.0  # for a conversation
    blips: bool = False  # two a day, in which every play fails
    error_rate: float = 0.0
    dip: float = 0.0  # the share of passes lost at the worst time of day
    ending: dict = field(default_factory=dict)  # cases that always end with this reason
    down: tuple = (0, 0)  # from when until when every play ends in an error
    cache_for: float = 0.0
    cached_seconds: float = 3.0  # for a conversation out of the cache
    varied: bool = False  # words each fresh answer differently
    cache: dict = field(default_factory=dict)
    blip_at: float = START - BLIP_EVERY

    def play(self, play):
        key, at, random = (play.suite, play.case), play.started_at, self.random.random
        play.duration = self.seconds
        while self.blips and at >= self.blip_at + BLIP_SECONDS:
            half_day = (self.blip_at - START) // BLIP_EVERY + 1
            self.blip_at = START + half_day * BLIP_EVERY + random() * (BLIP_EVERY - BLIP_SECONDS)
        if key in self.ending:
            play.reason = self.ending[key]
        elif self.down[0] <= at < self.down[1]:
            play.reason = Reason.HTTP_STATUS
        elif self.blips and at >= self.blip_at:
            play.reason = Reason.CONDITION
        elif self.error_rate and random() < self.error_rate:
            play.reason = Reason.CONNECTION
        elif self.dip and random() < self.dip * (1 + sin(tau * at / DAY)) / 2:
            play.reason = Reason.CONDITION
        elif self.cache_for or self.varied:
            self._answer_in_words(play, key)
        elif random() >= self.rates[key]:
            play.reason = Reason.CONDITION

    def _answer_in_words(self, play, key):
        until, reason, text = self.cache.get(key, (0, None, ""))
        if play.started_at < until:
            play.duration = self.cached_seconds
        else:
            reason = Reason.OK if self.random.random() < self.rates[key] else Reason.CONDITION
            text = str(self.random.random()) if self.varied else reason
            self.cache[key] = play.started_at + self.cache_for, reason, text
        play.reason = reason
        play.turns = [TurnResult([Exchange("hello", Reply(text, latency=play.duration))])]


class World:
    """Plays suites on their schedules, staggered, and does what the detector asks."""

    def __init__(self, suites, rates=1.0, seed=0, slots=4, **bot):
        suites = suites if isinstance(suites, list) else [suites]
        keys = [(suite.name, case.name) for suite in suites for case in suite.cases]
        rates = rates if isinstance(rates, list) else [rates] * len(keys)
        self.bot = Bot(dict(zip(keys, rates, strict=True)), Random(seed), **bot)
        self.slots, self.now = slots, START
        self.bot_state = BotState()
        self.states = {suite.name: SuiteState() for suite in suites}
        self.due = {s.name: START + i * s.interval / len(suites) for i, s in enumerate(suites)}
        self.reruns, self.notices, self.changes = {}, [], []
        self.plays = dict.fromkeys(Source, 0)
        self.next_id = 0
        self.configure(suites)

    def configure(self, suites):
        self.suites = {suite.name: suite for suite in suites}
        self.installation = Installation.of(suites)

    def fork(self, seed):
        """A copy with the same past and another future."""
        twin = pickle.loads(pickle.dumps(self))
        twin.bot.random.seed(seed)
        twin.notices = []
        return twin

    @property
    def pages(self):
        return [notice for notice in self.notices if notice.kind is NoticeKind.OPENED]

    def run(self, seconds, until=lambda: False):
        end = self.now + seconds
        while not until():
            scheduled = min((self.due[name], name) for name in self.suites)
            rerun = min(((r.not_before, name) for name, r in self.reruns.items()), default=None)
            is_rerun = rerun and max(rerun[0], self.now) < scheduled[0]
            at, name = rerun if is_rerun else scheduled
            if at >= end:
                self.now = end
                break
            suite = self.suites[name]
            if is_rerun:
                self.play(suite, self.reruns[name].cases, Source.RERUN, at)
            else:
                self.due[name] += suite.interval
                self.play(suite, suite.by_name, Source.SCHEDULED, at)

    def play(self, suite, cases, source, at):
        """A suite's batches follow each other; those of different suites may overlap."""
        state = self.states[suite.name]
        start = ended = max(at, state.played_at)
        plays = []
        for index, case in enumerate(cases):
            started_at = start + index * self.bot.seconds / self.slots
            play = Play(str(self.next_id), "bot", suite.name, case, "", started_at)
            self.next_id += 1
            self.bot.play(play)
            plays.append(play)
            ended = started_at + play.duration
        self.plays[source] += len(plays)
        self.now = max(self.now, start) if len(self.suites) > 1 else ended
        decision = detector.observe(
            self.bot_state, state, suite, self.installation, plays, source, ended
        )
        self.take(suite, decision)

    def take(self, suite, decision):
        self.notices += decision.notices
        self.changes += decision.changes
        self.reruns.pop(suite.name, None)
        if decision.follow_ups.rerun:
            self.reruns[suite.name] = decision.follow_ups.rerun
        for name in decision.witnesses:
            wanted = detector.follow_ups(self.bot_state, self.states[name], self.suites[name]).rerun
            if wanted:
                after = max(wanted.not_before, self.states[suite.name].played_at)
                self.reruns[name] = replace(wanted, not_before=after)
