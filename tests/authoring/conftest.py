from contextlib import aclosing

import pytest
import yaml

from monitor.authoring.chat import Chat
from monitor.demo.bot import create_app
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_entry import demo_settings
from monitor.project.loader import load_settings
from monitor.project.project import Project
from tests.support.servers import serving_app


@pytest.fixture
def demo_bot():
    return SupportBot(seed=1)


@pytest.fixture
def demo_config(tmp_path, demo_bot):
    with serving_app(create_app(demo_bot)) as url:
        path = tmp_path / "monitor.yaml"
        path.write_text(yaml.safe_dump({"bots": demo_settings(url)["bots"]}))
        yield path


@pytest.fixture
async def demo_chat(demo_config):
    project = Project(demo_config, load_settings(demo_config), [])
    async with aclosing(project.runner()) as runner:
        chat = Chat(project, runner)
        await chat.start()
        yield chat
