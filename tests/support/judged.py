"""Playing cases against a scripted bot and a scripted LLM."""

from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import pytest

from monitor.detection import detector
from monitor.detection.decisions import Source
from monitor.detection.state import BotState, SuiteState
from monitor.detection.watched import Installation, WatchedCase, WatchedSuite
from monitor.project.loader import load_project
from monitor.runner.rejudge import rejudge
from tests.support.llm import scripted_llm
from tests.support.projects import http_bot, write_project
from tests.support.servers import serving

MAPPING = "{text: $.reply, data: $.data, tool_calls: $.tools, trace_id: $.trace}"


class Stage:
    """`answer(message)` gives the bot's text, or its keys: reply, data, tools."""

    def __init__(self, folder, llm):
        self.folder, self.llm = folder, llm
        self.answer = lambda message: "Done."
        self.heard = []
        self.url = None

    def handle(self, seen):
        self.heard.append(seen.json["message"])
        answer = self.answer(seen.json["message"])
        usual = {"data": {"session": seen.json["session_id"]}, "trace": f"t{len(self.heard)}"}
        return {"tools": [], **usual, **({"reply": answer} if isinstance(answer, str) else answer)}

    def write(self, *cases, suite="", llm="", config=""):
        """Each case is its keys without `name`, in flow style."""
        listed = "".join(f"  - {{name: c{n}, {case}}}\n" for n, case in enumerate(cases, 1))
        config = http_bot(self.url, "concurrency: 1", MAPPING) + self.llm.config(llm) + config
        return write_project(self.folder, config, s=f"name: s\n{suite}\ncases:\n{listed}")

    def load(self, *cases, **more):
        return load_project(self.write(*cases, **more))

    async def play_all(self, *cases, times=1, ledger=None, **more):
        project = self.load(*cases, **more)
        async with aclosing(project.runner(ledger=ledger)) as runner:
            return await runner.play_all(project.scripts * times)

    async def play(self, case, **more):
        [play] = await self.play_all(case, **more)
        return play


def checking(*conditions, user="hi"):
    """A case of one turn."""
    return f"turns: [{{user: {user}, conditions: [{', '.join(f'{{{c}}}' for c in conditions)}]}}]"


@pytest.fixture
def stage(tmp_path):
    with scripted_llm() as llm:
        stage = Stage(tmp_path, llm)
        with serving(stage.handle) as bot:
            stage.url = bot.url
            yield stage


class Observer:
    """Gives a project's real plays to the detector, as runs five minutes apart."""

    def __init__(self, project, runner):
        self.project, self.runner = project, runner
        self.bot, self.state, self.now = BotState(), SuiteState(), 1_800_000_000
        self.plays, self.changes = {}, []
        cases = tuple(WatchedCase(script.key.case) for script in project.scripts)
        self.suite = WatchedSuite(*project.suites[0].key, 300, cases)

    @property
    def open_kinds(self):
        return sorted(incident.kind for incident in self.bot.incidents)

    async def run(self, times=1):
        for _ in range(times):
            self.now += 300
            pending = await self._play(self.project.scripts, Source.SCHEDULED)
            until = self.now + 200
            while pending.due_at is not None and pending.due_at < until:
                self.now = max(self.now + 1, pending.due_at)
                pending = await self._follow_up(pending)

    async def _follow_up(self, pending):
        if not pending.rejudge or pending.rejudge.not_before > self.now:
            wanted = [s for s in self.project.scripts if s.key.case in pending.rerun.cases]
            return await self._play(wanted, Source.RERUN)
        answers = {
            play.id: await rejudge(self.project.script(play.key), play, self.runner.llm)
            for play in map(self.plays.get, pending.rejudge.plays)
        }
        arguments = self.bot, self.state, self.suite, answers, self.now
        return detector.observe_rejudged(*arguments).follow_ups

    async def _play(self, scripts, source):
        plays = [replace(p, started_at=self.now) for p in await self.runner.play_all(scripts)]
        self.plays |= {play.id: play for play in plays}
        about = self.bot, self.state, self.suite, Installation.of([self.suite])
        decision = detector.observe(*about, plays, source, self.now)
        self.changes += decision.changes
        return decision.follow_ups


@asynccontextmanager
async def observing(project):
    async with aclosing(project.runner()) as runner:
        yield Observer(project, runner)
