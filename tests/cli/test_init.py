import json

import pytest
from aiohttp import web

from monitor.authoring.starters.entries import kinds, ready_entry
from monitor.cli import init
from monitor.demo.bot import create_app
from tests.bots.fakes import KINDS, SECRET, Bots, json_lines, sse
from tests.support.processes import free_port
from tests.support.projects import botcanary
from tests.support.servers import serving, serving_app


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def written(folder):
    return {path.name: path.read_text("utf-8") for path in folder.rglob("*.yaml")}


def curl(url, **body):
    sent = json.dumps({"message": "hi there", **body})
    return f"curl '{url}' -H 'Authorization: Bearer {SECRET}' --data-raw '{sent}'"


def test_without_arguments_it_writes_a_valid_project(folder):
    assert botcanary("init").exit_code == 0
    assert written(folder).keys() == {"monitor.yaml", "first.yaml"}
    assert "is valid: 1 case" in botcanary("validate").output


def test_no_file_is_overwritten(folder):
    botcanary("init")
    (folder / "suites/first.yaml").write_text("ours")
    before = written(folder)
    assert botcanary("init", "rasa").exit_code == 2
    assert "Kept suites/first.yaml" in botcanary("init", "-c", "other.yaml").output
    assert before.items() < written(folder).items()


@pytest.mark.parametrize("kind", [kind for kind in kinds() if kind != "dialogflow-cx"])
def test_each_kind_is_valid_once_the_variables_that_it_names_are_set(kind, monkeypatch):
    told = botcanary("init", kind).output
    for variable in ready_entry(kind, None).variables:
        assert f"export {variable}=" in told
        monkeypatch.setenv(variable, "https://bot.example.com" if "URL" in variable else SECRET)
    assert botcanary("validate").exit_code == 0


def test_dialogflow_lacks_only_its_variables():
    botcanary("init", "dialogflow-cx")
    *problems, _ = botcanary("validate").output.splitlines()
    assert [line.endswith("is not set") for line in problems] == [True] * 3


@pytest.mark.parametrize("kind", ["dify", "langgraph", "cognigy", "voiceflow", "n8n", "directline"])
def test_a_ready_configuration_passes_its_first_case(kind, monkeypatch):
    with serving(getattr(Bots(), KINDS[kind].handler)) as server:
        botcanary("init", kind, "--url", server.url)
        for variable in ready_entry(kind, server.url).variables:
            monkeypatch.setenv(variable, server.url if "URL" in variable else SECRET)
        assert "1 passed" in botcanary("run").output


def test_a_person_gets_from_a_url_to_a_green_case(folder, monkeypatch):
    monkeypatch.setattr(init, "_is_terminal", lambda: True)
    with serving_app(create_app()) as url:
        told = botcanary("init", input=f"htpp\n\n{url}/chat\n").output
        assert "Found in its response: text, buttons, flow, intent, handoff, data, tool_" in told
        assert "1 passed" in botcanary("run").output


def chunks(key, *more):
    return [{"type": "delta", key: "Hi "}, {"type": "delta", key: "you"}, *more]


ANSWERS = {
    "envelope": lambda: {"message": "All went well", "data": {"answer": "Hi you"}, "error": None},
    "list": lambda: [{"recipient_id": "a b", "text": "Hi you"}],
    "history": lambda: {"messages": [{"content": "hi there"}, {"content": "Hi you"}]},
    "plain text": lambda: web.Response(text="Hi you"),
    "sse of text": lambda: sse("Hi ", "you", "[DONE]"),
    "sse": lambda: sse({"type": "reasoning", "text": "Hm"}, *chunks("text", {"type": "end"})),
    "jsonl": lambda: json_lines(*chunks("response", {"response": "", "done": True})),
}


@pytest.mark.parametrize("answer", ANSWERS)
def test_a_copied_request_gives_a_green_case_and_keeps_its_secret_out(folder, monkeypatch, answer):
    with serving(lambda seen: ANSWERS[answer]()) as server:
        told = botcanary("init", "--from-curl", input=curl(server.url, sessionId="theirs")).output
        assert "The bot said: Hi you\n" in told and "export BOT_TOKEN=" in told
        monkeypatch.setenv("BOT_TOKEN", SECRET)
        assert "1 passed" in botcanary("run").output
    assert SECRET not in told + str(written(folder))
    assert [seen.headers["authorization"] for seen in server.requests] == [f"Bearer {SECRET}"] * 2
    assert len({"theirs", *(seen.json["sessionId"] for seen in server.requests)}) == 3


def test_a_conversation_id_from_the_bot_is_sent_back(monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", SECRET)
    with serving(lambda seen: {"data": {"answer": "Hi", "chatId": "c-7"}}) as server:
        botcanary("init", "--from-curl", curl(server.url, chatId=None))
        botcanary("chat", input="one\ntwo\n")
    assert [seen.json["chatId"] for seen in server.requests] == [None, None, "c-7"]


@pytest.mark.parametrize(
    ("handed", "name"),
    [
        ({"session_id": "c-7"}, "session_id"),
        ({"sessionId": "c-7"}, "sessionId"),
        ({"meta": {"conversationId": "c-7"}}, "conversationId"),
        ({"thread": {"id": "c-7"}}, "thread_id"),
    ],
)
def test_a_guessed_request_sends_the_id_back_under_the_name_that_the_bot_uses(handed, name):
    with serving(lambda seen: {"answer": "Hi", **handed}) as server:
        botcanary("init", server.url)
        botcanary("chat", input="one\ntwo\n")
    assert [seen.json.get(name) == "c-7" for seen in server.requests] == [False, False, True]


@pytest.mark.parametrize(
    "answer",
    [
        {"error": {"message": f"Bad key {SECRET}"}},
        {"success": False, "message": "Please log in"},
        {"status": "queued", "message": "ok"},
    ],
)
def test_an_answer_without_a_reply_gives_no_green_case(monkeypatch, answer):
    with serving(lambda seen: answer) as server:
        told = botcanary("init", "--from-curl", curl(server.url)).output
        monkeypatch.setenv("BOT_TOKEN", SECRET)
        assert botcanary("run").exit_code == 1
    assert "That did not work" in told and SECRET not in told


def test_a_bot_that_is_down_still_gets_valid_files():
    assert "connection refused" in botcanary("init", f"http://127.0.0.1:{free_port()}").output
    assert botcanary("validate").exit_code == 0


def test_offline_a_saved_command_is_read_and_nothing_is_sent(folder):
    with serving(lambda seen: {}) as server:
        (folder / "request.txt").write_text(curl(server.url), "utf-8-sig")
        assert botcanary("init", "--from-curl", "request.txt", "--offline").exit_code == 0
    assert server.requests == [] and server.url in written(folder)["monitor.yaml"]


def test_a_pasted_command_may_span_lines(folder, monkeypatch):
    monkeypatch.setattr(init, "_is_terminal", lambda: True)
    pasted = curl("https://bot.example.com").replace(" -", " \\\n  -")
    botcanary("init", "--from-curl", "--offline", input=f"\n{pasted}\n")
    assert "user: hi there" in written(folder)["first.yaml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["raza"], "`rasa`"),
        (["bot.example.com/chat"], "starts with http://"),
        (["--from-curl", "missing.txt"], "missing.txt: cannot be read"),
        (["--name", ""], "name"),
    ],
)
def test_bad_input_writes_nothing(folder, arguments, message):
    result = botcanary("init", *arguments)
    assert (result.exit_code, written(folder)) == (2, {})
    assert message in result.output
