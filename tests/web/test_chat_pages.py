import re

import pytest

from monitor.project.loader import load_project
from monitor.web import chat_pages, chats


@pytest.fixture
async def site(world, visit, monkeypatch):
    monkeypatch.setattr(chat_pages, "_RELOAD_SECONDS", 0)  # nothing reloads here
    world.bot.server.handler = lambda seen: {
        "reply": f"AC-1234 {seen.json['message']}",
        "model": "",
    }
    return await visit()


async def chat_about(site, message):
    await site.html("/chats", {"bot": "support"})
    path = site.response.url.path
    assert f"AC-1234 {message}" in await site.text(path, {"message": message})
    return path


async def test_a_chat_is_saved_with_the_ticked_conditions(world, site):
    path = await chat_about(site, "I am kim@example.com")
    ticked = re.findall(r'name="condition" value="(.+?)" checked', await site.html(f"{path}/case"))
    form = {"name": "mine", "file": "suites/s.yaml", "condition": ticked[0], "side_effects": "on"}
    assert "3 of 3 replays reached" in await site.text(f"{path}/case", form | {"do": "check"})

    text = await site.text(f"{path}/case", form | {"do": "save"})
    assert "Saved mine" in text
    assert "e-mail address kim@example.com" in text
    saved = load_project(world.path).scripts[-1]
    assert (saved.key.case, saved.side_effects) == ("mine", True)
    assert [check.key for check in saved.case.turns[0].conditions] == ["matches"]
    assert "already has a case called mine" in await site.text(f"{path}/case", form, 400)


async def test_read_only_suites_get_the_yaml_to_copy(world, site):
    file = world.folder / "suites/s.yaml"
    before = file.read_text()
    file.chmod(0o444)
    path = await chat_about(site, "hello")
    text = await site.text(f"{path}/case", {"name": "mine", "file": "suites/s.yaml"})
    assert "read-only" in text
    assert "- name: mine turns: - user: hello" in text
    assert file.read_text() == before


@pytest.mark.parametrize("file", ["monitor.yaml", "suites/../elsewhere.yaml"])
async def test_only_the_offered_files_are_written(world, site, file):
    path = await chat_about(site, "hello")
    assert "choose one of" in await site.text(f"{path}/case", {"name": "n", "file": file}, 400)
    assert not (world.folder / "elsewhere.yaml").exists()


async def test_a_turn_that_fails_is_shown_and_can_be_sent_again(world, site):
    path = await chat_about(site, "hello")
    world.bot.server.handler, world.bot.status = world.bot, 503
    page = await site.html(path, {"message": "again"}, 502)
    assert "HTTP 503" in page
    assert 'value="again"' in page
    assert "1 turn" in await site.text("/chats")


async def test_open_chats_are_limited_and_idle_ones_end(world, site, monkeypatch):
    monkeypatch.setattr(chats, "MOST_OPEN", 1)
    path = await chat_about(site, "hello")
    await site.html("/chats", {"bot": "support"}, 429)
    await site.html(f"{path}/end", {})
    assert "has ended" in await site.text(path, status=404)

    open_ones = chats.Chats(world.watch)
    await open_ones.start("support", {})
    for waited, left in (chats.IDLE_SECONDS - 1, 1), (2, 0):
        world.now += waited
        await open_ones.end_idle()
        assert len(open_ones.listed()) == left
    await open_ones.aclose()
