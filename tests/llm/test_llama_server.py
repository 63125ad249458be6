"""Against a real server. Its model is near chance as a judge, so no verdict is asserted."""

import asyncio

import pytest

from monitor.project.loader import load_project
from monitor.records.outcomes import Reason
from tests.support import judged
from tests.support.judged import checking, observing
from tests.support.projects import play_project, write_project

stage = judged.stage


def watching(folder, server, bot, cases):
    access = f"base_url: '{server.base_url}', api_key: {server.api_key}, timeout: 100s"
    config = f"bots: {{b: {{type: openai, model: any, max_tokens: 8, {access}, {bot}}}}}"
    listed = ", ".join(f"{{name: c{n}, {case}}}" for n, case in enumerate(cases))
    return write_project(folder, config, s=f"name: s\ncases: [{listed}]")


def use(stage, server):
    stage.llm.base_url, stage.llm.api_key = server.base_url, server.api_key
    return "temperature: 0, max_tokens: 300, timeout: 100s"


async def test_the_judge_and_the_generator_keep_to_their_forms(stage, llama_server):
    llama_server.start("360m")
    stage.answer = lambda message: "Thank you. What is your new address?"
    conditions = "judge: The bot is polite.", "judge: {rubric: 5 is very polite., min_score: 3}"
    case = checking(*conditions, user="{generate: Say in five words that you have moved.}")
    play = await stage.play(case, llm=use(stage, llama_server))
    assert play.reason in (Reason.OK, Reason.CONDITION), play.quote
    assert stage.heard[0].strip()
    assert " of 5: " in play.turns[0].verdicts[1].observed


async def test_embeddings_and_the_servers_own_refusals(stage, llama_server):
    llama_server.start("135m", "--embeddings", "--pooling", "mean")
    stage.answer = lambda message: "Your parcel comes today."
    case = checking("similar: {to: Your parcel comes today., threshold: 1}", "similar: Ja bitte.")
    play = await stage.play(case, llm=use(stage, llama_server))
    same, other = (float(v.observed.split()[1].rstrip(":")) for v in play.turns[0].verdicts)
    assert other < same == 1

    stage.answer = lambda message: "word " * 5_000  # more than its context
    play = await stage.play(checking("judge: polite"))
    assert (play.reason, "HTTP 400" in play.quote) == (Reason.JUDGE, True)

    stage.llm.api_key = "another-key"
    play = await stage.play(case)
    assert (play.reason, "HTTP 401" in play.quote) == (Reason.JUDGE, True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_the_openai_bot_holds_a_conversation(tmp_path, llama_server, api, stream):
    llama_server.start("135m")
    case = "turns: [{user: Hello}, {user: Name a colour., conditions: [{matches: '\\w'}]}]"
    bot = f"api: {api}, stream: {stream}, system: Be brief., temperature: 0"
    [play] = await play_project(watching(tmp_path, llama_server, bot, [case]))
    assert play.reason is Reason.OK, (play.detail, play.quote)
    first, second = play.replies()
    assert (second.model, second.first_token is not None) == ("smollm2-135m", stream)
    assert second.tokens > first.tokens > 0


async def test_a_swapped_model_is_a_change_event_that_names_both(tmp_path, llama_server):
    cases = [checking("matches: '\\w'", user=word) for word in ("Hello", "Hi", "Thanks")]
    project = load_project(watching(tmp_path, llama_server, "temperature: 0", cases))
    async with observing(project) as observer:
        for size in ("360m", "135m"):
            # In a thread, so that the old server's connections are seen to close.
            await asyncio.to_thread(llama_server.start, size)
            await observer.run()
    summaries = [change.summary for change in observer.changes if change.kind == "model"]
    assert summaries == ["model changed from smollm2-360m to smollm2-135m"]
