"""Real Chromium, against the real commands."""

import asyncio
import re
import sys
from subprocess import run

import pytest

from tests.support.daemons import Served
from tests.support.processes import PATIENCE, Process, answers, eventually, free_port
from tests.support.projects import http_bot, write_project
from tests.support.servers import serving

MARKUP = '"></textarea><script>window.ran=1</script><img id=x src=x onerror="window.ran=1">'
TOKEN = "o" * 16


@pytest.fixture
def complaints(page):
    """Whatever the browser says of scripts that fail and of what the page's policy blocked."""
    page.set_default_timeout(PATIENCE * 1000)
    heard = []
    page.on("pageerror", lambda error: heard.append(str(error)))
    page.on("console", lambda said: "Security Policy" in said.text and heard.append(said.text))
    return heard


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def say(page, message):
    await page.get_by_label("Message").fill(message)
    await press(page, "Send")


async def test_from_a_chat_to_a_case_to_an_incident_by_the_alerts_link(page, complaints):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = "--no-tour", "--port", port, "--bot-port", free_port()
    with Process(sys.executable, "-m", "monitor", "demo", *options) as demo:
        demo.wait_until(lambda: answers(f"{url}/healthz"))
        await page.goto(re.search(r"Page: +(\S+)", demo.output)[1])
        await page.get_by_role("link", name="Chat").click()
        await press(page, "Chat with support")
        await say(page, "I have moved")
        await say(page, "Hauptstraße 5, 01067 Dresden")
        await press(page, "Yes")
        await page.get_by_role("definition").filter(has_text="update_address(").wait_for()

        await page.get_by_role("link", name="Keep as a case").click()
        await press(page, "Check by replaying")
        await page.get_by_text("3 of 3 replays reached the end").wait_for()
        await page.get_by_label("Name", exact=True).fill("from-the-page")
        await page.get_by_label("Suite file").select_option("suites/address-change.yaml")
        await press(page, "Save")
        await press(page, "Run it now")
        await page.get_by_text("1 pass").wait_for()

        await page.goto(f"{url}/suites/support/address-change")
        row = page.get_by_role("row").filter(has_text="from-the-page")
        await row.get_by_title("pass").nth(4).wait_for()  # the page follows by itself
        await page.goto(url)
        await page.get_by_role("switch", name="Another model").click()
        alert = await eventually(lambda: re.search(r"Incident: (\S+)\n", demo.output))

        await page.goto(alert[1])
        await page.get_by_text("model changed from helpful-1 to helpful-2-mini").wait_for()
        await page.get_by_role("link", name="address-change/from-the-page").click()
        await page.get_by_text("Where from-the-page went wrong").wait_for()
        good, bad = await page.locator("#comparison > .pair > .card").all()
        assert "update_address" in "".join(await good.locator("mark").all_inner_texts())
        assert "no tool calls" in await bad.inner_text()

        await page.locator("summary", has_text="Silence").click()
        await page.locator(".ask[open]").get_by_label("Reason").fill("rolling back")
        as_of = await page.locator("footer").inner_text()
        await page.locator("footer").filter(has_not_text=as_of).wait_for()  # what is typed stays
        await press(page, "Silence")
        await page.get_by_text("silenced, ends in").wait_for()

        await page.goto(url)
        demo.stop()
        await page.get_by_text("This page is out of date").wait_for()
        assert await page.locator("main.dated").count()
    assert complaints == []


async def test_markup_in_a_reply_shows_as_text_on_every_view(page, complaints, tmp_path):
    bot = {"text": "fine", "model": "first"}

    def answer(seen):
        tools = [{"name": MARKUP, "arguments": {MARKUP: MARKUP}}]
        state = {"data": {"k": MARKUP}, "tools": tools, "buttons": [{"title": MARKUP}]}
        return {"reply": f"{bot['text']} {MARKUP} {seen.json}", "model": bot["model"], **state}

    async def shows_as_text():
        await page.wait_for_load_state()
        assert "<script>window.ran=1</script>" in await page.locator("main").text_content()
        assert not await page.locator("main script, #x").count()
        assert not await page.evaluate("window.ran")

    fields = "flow: $.reply, data: $.data, tool_calls: $.tools, buttons: $.buttons, model: $.model"
    name = MARKUP.partition("<img")[0]
    case = f"{{name: '{name}', turns: [{{user: '{MARKUP}', conditions: [contains: fine]}}]}}"
    with serving(answer) as server:
        port = free_port()
        config = http_bot(server.url, reply=f"{{text: $.reply, {fields}}}")
        config += f"listen: {port}\noperator_token: {TOKEN}\nregression: {{confirm_for: 0}}\n"
        path = write_project(tmp_path, config, s=f"schedule: 1s\ncases: [{case}]")
        with Served(path, port).ready() as daemon:
            await eventually(lambda: len(server.requests) >= 5)
            bot.update(text="wrong", model=MARKUP)
            (incident,) = await eventually(
                lambda: daemon.get("/api/status", TOKEN).json()["incidents"]
            )
            await page.goto(f"{daemon.url}/incidents/{incident['id']}")
            await page.get_by_label("Token").fill(TOKEN)
            await press(page, "Log in")
            await page.get_by_text("What broke").wait_for()
            await shows_as_text()
            play = f"/plays/{incident['cases'][0]['first_bad_play']}"
            for view in "/", "/incidents", "/suites/support/s", play:
                await page.goto(daemon.url + view)
                await shows_as_text()
            await page.get_by_role("link", name="its run").click()
            await shows_as_text()

            await page.goto(f"{daemon.url}/chats")
            await press(page, "Chat with support")
            await say(page, MARKUP)
            await page.locator("[name=press]").click()
            await page.locator(".said.user").nth(1).wait_for()
            await shows_as_text()
            await page.get_by_role("link", name="Keep as a case").click()
            await shows_as_text()
            await press(page, "Save")
            await page.get_by_role("heading", name="Saved").wait_for()
            await shows_as_text()
            await page.goto(f"{daemon.url}/chats")
            await shows_as_text()

        report = tmp_path / "report.html"
        command = sys.executable, "-m", "monitor", "run", "-c", path, "--html", report
        await asyncio.to_thread(run, command, capture_output=True)
    await page.goto(report.as_uri())
    await shows_as_text()
    assert complaints == []
