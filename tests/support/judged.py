"""Playing cases against a scripted bot and a scripted LLM."""

from contextlib import aclosing

import pytest

from monitor.project.loader import load_project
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
