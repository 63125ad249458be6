"""One server that is a bot and its back end, and playing a suite against it."""

from contextlib import aclosing, asynccontextmanager, contextmanager
from textwrap import dedent

from monitor.project.loader import load_project
from tests.support.projects import http_bot, write_project
from tests.support.servers import serving

REPLY = (
    "{text: $.reply, data: {path: $.slots, optional: true}, "
    "buttons: {path: $.buttons, optional: true}}"
)


class Stage:
    """Set `bot` and `shop` to handlers as for `serving`. By default the bot echoes."""

    def __init__(self, folder):
        self.folder = folder
        self.server = None
        self.bot = lambda seen: {"reply": seen.json["message"]}
        self.shop = lambda seen: {}

    def handle(self, seen):
        return (self.shop if seen.path.startswith("/shop") else self.bot)(seen)

    @property
    def said(self):
        return [s.json["message"] for s in self.server.requests if not s.path.startswith("/shop")]

    @property
    def shop_calls(self):
        return [f"{s.method} {s.path}" for s in self.server.requests if s.path.startswith("/shop")]

    def write(self, suite, bot="", config=""):
        url = self.server.url
        shop = f"backends: {{shop: {{url: '{url}/shop'}}}}\n"
        return write_project(
            self.folder, http_bot(url, bot, REPLY) + shop + dedent(config), s=suite
        )

    @asynccontextmanager
    async def runner(self, suite, coordination=None, **settings):
        """Gives the runner and the suite's scripts."""
        project = load_project(self.write(suite, **settings))
        async with aclosing(project.runner(coordination)) as runner:
            yield runner, project.scripts

    async def play(self, suite, **settings):
        async with self.runner(suite, **settings) as (runner, scripts):
            return await runner.play_all(scripts)

    async def play_case(self, keys, **settings):
        """`keys` are those of one case, in flow style, without its name."""
        (play,) = await self.play(one_case(keys), **settings)
        return play


def one_case(keys):
    return f"cases: [{{name: c, {' '.join(keys.split())}}}]"


@contextmanager
def staged(folder):
    stage = Stage(folder)
    with serving(stage.handle) as stage.server:
        yield stage
