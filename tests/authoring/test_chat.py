from contextlib import aclosing, asynccontextmanager
from itertools import count

import pytest
from aiohttp import web

from monitor.authoring.chat import Chat
from monitor.authoring.draft import AuthoringError
from monitor.authoring.suite_file import append_cases
from monitor.authoring.yaml_text import case_yaml
from monitor.project.loader import load_project, load_settings
from monitor.project.project import Project
from monitor.records.outcomes import Outcome, PlayError, Reason
from tests.support.projects import http_bot, play_project, write_project
from tests.support.servers import serving

STATE = "{text: $.reply, flow: {path: $.flow, optional: true}, data: $.slots}"


@asynccontextmanager
async def chatting(folder, handler, *, extra="", settings="", reply=STATE, variables=None):
    with serving(handler) as server:
        path = write_project(folder, http_bot(server.url, extra, reply) + settings)
        project = Project(path, load_settings(path), [])
        async with aclosing(project.runner()) as runner:
            chat = Chat(project, runner, variables=variables)
            await chat.start()
            yield chat, server
            await chat.close()


def texts(chat):
    return [[each.text for each in turn if each.ticked] for turn in chat.suggestions()]


async def change_address(chat):
    await chat.say("I have moved")
    await chat.say("Hauptstraße 5, 01067 Dresden")
    await chat.press("yes")


@pytest.mark.parametrize("checked", [False, True])
async def test_recorded_address_change_passes_20_plays_and_fails_without_the_tool_call(
    demo_chat, demo_config, demo_bot, checked
):
    await change_address(demo_chat)
    if checked:
        assert (await demo_chat.check()).completed == 3
    append_cases(demo_config.parent / "suites/new.yaml", [demo_chat.draft("moved")])

    project = load_project(demo_config)
    async with aclosing(project.runner()) as runner:
        plays = await runner.play_all(project.scripts * 20)
        demo_bot.drift.model = True
        drifted = await runner.play(project.scripts[0])

    assert [play.outcome for play in plays] == [Outcome.PASS] * 20
    assert len({list(play.replies())[-1].text for play in plays}) > 10
    assert drifted.outcome is Outcome.FAIL
    assert "update_address" in drifted.detail


async def test_every_suggestion_holds_when_all_are_ticked(demo_chat, demo_config):
    await change_address(demo_chat)
    ids = [each.id for turn in demo_chat.suggestions() for each in turn]
    append_cases(demo_config.parent / "suites/new.yaml", [demo_chat.draft("all", ids)])

    (play,) = await play_project(demo_config)

    assert {"2:not:update_address", "3:matches", "3:result:update_address"} <= set(ids)
    assert play.outcome is Outcome.PASS


async def test_ids_stay_the_same_as_the_chat_goes_on(demo_chat):
    await demo_chat.say("I have moved")
    (early,) = demo_chat.suggestions()
    await demo_chat.say("Hauptstraße 5, 01067 Dresden")

    assert demo_chat.suggestions()[0] == early
    assert [turn.items for turn in demo_chat.draft("x", ["2:data:zip"]).turns] == [
        [],
        [{"data": {"zip": "01067"}}],
    ]


async def test_check_drops_or_generalises_what_varies(tmp_path):
    calls = count()

    def answer(seen):
        n = next(calls)
        slots = {"plan": "gold", "agent": "abcd"[n], "day": "2027-01-02", "tip": "x" * (n == 0)}
        return {"reply": "ok", "flow": f"flow_{n}", "slots": slots}

    async with chatting(tmp_path, answer) as (chat, _):
        await chat.say("hello")
        checked = await chat.check()

    assert [each.id for each in checked.dropped] == ["1:flow", "1:data:tip"]
    assert [each.text for each in checked.generalised] == ["data: {agent: {present: true}}"]
    assert texts(chat) == [
        ["data: {plan: gold}", "data: {agent: {present: true}}", "data: {day: {present: true}}"]
    ]


async def test_failed_replays_are_reported_and_drop_nothing(tmp_path):
    answers = iter([{"reply": "ok", "flow": "a", "slots": {}}])
    async with chatting(tmp_path, lambda _: next(answers, web.Response(status=503))) as (chat, _):
        await chat.say("hello")
        checked = await chat.check(2)

    assert (checked.completed, len(checked.failures), checked.dropped) == (0, 2, [])


async def test_redacted_values_are_neither_shown_nor_saved(tmp_path):
    def answer(seen):
        return {"reply": "Hello Erika", "slots": {"name": "Erika"}}

    async with chatting(tmp_path, answer, settings="redact: [$.slots.name]") as (chat, _):
        reply = await chat.say("who am I?")

    assert reply.text == "Hello [redacted]"
    assert "Erika" not in repr(chat.exchanges) + case_yaml(chat.draft("x"))
    assert texts(chat) == [["data: {name: {present: true}}"]]


async def test_an_error_is_redacted_and_leaves_no_turn(tmp_path):
    def answer(seen):
        return web.Response(status=500, text="no account DE4711")

    async with chatting(tmp_path, answer, settings=r"redact: ['DE\d+']") as (chat, _):
        with pytest.raises(PlayError) as raised:
            await chat.say("hello")

    assert raised.value.reason is Reason.HTTP_STATUS
    assert "DE4711" not in raised.value.quote
    assert chat.exchanges == []


async def test_a_typed_secret_is_saved_as_its_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAT_PASSWORD", "tulip-harbour-91")
    settings = "vars: {password: '${CHAT_PASSWORD}'}"
    answer = {"reply": "ok", "slots": {}}
    async with chatting(tmp_path, lambda _: answer, settings=settings) as (chat, _):
        await chat.say("it is tulip-harbour-91")

    assert chat.draft("x").turns[0].user == "it is {{ password }}"


async def test_variables_reach_the_bot_and_are_saved(tmp_path):
    options = {"extra": "headers: {x-customer: '{{ customer }}'}", "reply": "{text: $.reply}"}
    with pytest.raises(AuthoringError, match="--var customer=VALUE"):
        async with chatting(tmp_path, dict, **options):
            pass

    options["variables"] = {"customer": "007"}
    async with chatting(tmp_path, lambda _: {"reply": "ok"}, **options) as (chat, server):
        await chat.say("hello")

    assert server.requests[0].headers["x-customer"] == "007"
    assert chat.draft("x").vars == {"customer": "007"}


async def test_templates_in_what_was_said_stay_literal(tmp_path):
    said = "{{ 7*7 }} ${HOME} #12"

    def echo(seen):
        return {"reply": "ok", "flow": "{{ x }}", "slots": {"note": seen.json["message"]}}

    async with chatting(tmp_path, echo) as (chat, server):
        await chat.say(said)
        await chat.check(1)
        append_cases(tmp_path / "suites/new.yaml", [chat.draft("x")])
        (play,) = await play_project(tmp_path / "monitor.yaml")

    assert [seen.json["message"] for seen in server.requests] == [said] * 3
    assert [verdict.held for verdict in play.turns[0].verdicts] == [True, True]


async def test_a_button_that_was_not_offered_is_refused(demo_chat):
    await demo_chat.say("Please change my address to Hauptstraße 5, 01067 Dresden")
    with pytest.raises(AuthoringError, match="Yes, No"):
        await demo_chat.press("Maybe")
