"""A bot that can be broken, and a watch on it whose clock a test turns by hand."""

import time
from contextlib import asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime

import pytest
from aiohttp import web
from sqlalchemy import select

from monitor.project.loader import load_project
from monitor.records.notifications import Notification
from monitor.store import runs, tables
from monitor.store.codec import decode
from monitor.store.store import Store
from monitor.watch.actions import Act
from monitor.watch.overview import overview
from monitor.watch.plan import Plan
from monitor.watch.watch import Watch
from tests.support.projects import http_bot, write_project
from tests.support.servers import serving

START = 1_800_000_000.0


class SwitchedBot:
    """Answers "fine", except to the messages in `broken`. `/hook` stands in for a receiver."""

    def __init__(self):
        self.broken = set()
        self.erring = set()  # messages that get a 500
        self.status = 200
        self.hook_status = 200
        self.model = "model-a"
        self.heard = []
        self.alerts = []
        self.url = None

    def __call__(self, seen):
        if seen.path == "/hook":
            if self.hook_status == 200:
                self.alerts.append(seen.json)
            return web.Response(status=self.hook_status)
        if seen.path != "/":
            self.heard.append(f"{seen.method} {seen.path}")
            return {"id": "7"}
        self.heard.append(message := seen.json["message"])
        # Numbered, or the detector would take it for a bot that caches.
        text = f"{'wrong' if message in self.broken else 'fine'} {len(self.heard)}"
        status = 500 if message in self.erring else self.status
        return web.json_response({"reply": text, "model": self.model}, status=status)

    def config(self, more="", bot=""):
        hook = f"alerts: [{{type: webhook, url: '{self.url}/hook'}}]\n"
        return http_bot(self.url, bot, "{text: $.reply, model: $.model}") + hook + more


@contextmanager
def switched_bot():
    bot = SwitchedBot()
    with serving(bot) as bot.server:
        bot.url = bot.server.url
        yield bot


def suite(*cases, schedule="5m", head=""):
    """Each case says its own name and expects "fine". A case is a name, or (name, more keys)."""
    lines = [f"schedule: '{schedule}'", head, "cases:"]
    for case in cases:
        name, more = (case, "") if isinstance(case, str) else case
        turns = f"[{{user: {name}, conditions: [{{contains: fine}}]}}]"
        lines.append(f"  - {{name: {name}, turns: {turns}, {more}}}")
    return "\n".join(lines) + "\n"


class World:
    """Stands in for the scheduler, without waiting."""

    def __init__(self, folder, bot, time_machine):
        self.folder = folder
        self.bot = bot
        self.watch = None
        self._time_machine = time_machine
        self.now = START

    @property
    def now(self):
        return time.time()

    @now.setter
    def now(self, moment):
        self._time_machine.move_to(datetime.fromtimestamp(moment, UTC), tick=False)

    def write(self, config="", **suites):
        self.path = write_project(self.folder, self.bot.config(config), **suites)

    @asynccontextmanager
    async def started(self):
        project = load_project(self.path)
        with closing(Store(project.settings.storage)) as store:
            self.watch = watch = Watch(store, project)
            self.started_at = self.now
            try:
                yield watch
            finally:
                await watch.aclose()

    async def reload(self):
        await self.watch.swap(Plan(load_project(self.path)))
        await self.watch.sync()

    async def run(self, seconds=0):
        """Does all that is due now, and in the next `seconds`."""
        end = self.now + seconds
        while True:
            wakings = []
            for key, planned in self.watch.plan.suites.items():
                again = await self.watch.advance(key, side_effects_from=self.started_at)
                wakings += [planned.timetable.after(self.now), again or float("inf")]
            await self.watch.keep_up()
            if min(wakings) > end:
                self.now = end
                return
            self.now = max(self.now, min(wakings)) + 1e-5

    async def do(self, action, *arguments, reason="a test"):
        return await self.watch.store.write(action, *arguments, Act("tester", reason, self.now))

    def read(self, query, *arguments):
        with self.watch.store.reading() as db:
            return query(db, *arguments)

    @property
    def overview(self):
        return self.read(overview, self.watch.plan.settings, self.now)

    @property
    def runs(self):
        return self.read(stored_runs)

    @property
    def notifications(self):
        return [each.message for each in self.read(stored_notifications)]


def stored_runs(db):
    rows = db.execute(select(tables.runs).order_by(tables.runs.c.started_at))
    return [runs.as_run(row) for row in rows]


def stored_notifications(db):
    bodies = db.scalars(select(tables.outbox.c.body).order_by(tables.outbox.c.id))
    return [decode(Notification, body) for body in bodies]


@pytest.fixture
def switched():
    with switched_bot() as bot:
        yield bot


@pytest.fixture
def world(tmp_path, switched, time_machine):
    return World(tmp_path, switched, time_machine)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.real)])
def storage(request, tmp_path):
    """A value for `storage`, once for each kind of database."""
    is_file = request.param == "sqlite"
    return str(tmp_path / "botcanary.db") if is_file else request.getfixturevalue("postgres_url")
