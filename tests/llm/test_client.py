import logging
import subprocess
import sys

import pytest
from aiohttp import web

from monitor.llm.ledger import Call, Ledger
from monitor.records.outcomes import Reason
from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import FAULTS, completion, scripted_llm

stage = judged.stage

JUDGED = checking("judge: polite")


class RecordingLedger(Ledger):
    def __init__(self):
        super().__init__()
        self.calls = []

    async def record(self, call):
        self.calls.append(call)
        await super().record(call)


def first(fault):
    faults = [fault]
    return lambda seen: faults.pop()(seen) if faults else None


async def test_no_parameter_is_sent_unless_it_was_asked_for(stage):
    await stage.play(JUDGED)
    asked = "temperature: 0, max_tokens: 99, options: {seed: 7}, structured_output: false"
    await stage.play(JUDGED, llm=asked)
    plain, tuned = (seen.json for seen in stage.llm.requests)
    assert plain.keys() == {"model", "messages", "response_format"}
    del tuned["messages"]
    assert tuned == {"model": "scripted", "temperature": 0, "max_completion_tokens": 99, "seed": 7}


async def test_the_sdks_environment_variables_have_no_say(stage, monkeypatch):
    with scripted_llm() as elsewhere:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient")
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.base_url)
        await stage.play(JUDGED, llm=f"judge: {{model: m, base_url: '{stage.llm.base_url}'}}")
    [seen] = stage.llm.requests
    assert "authorization" not in seen.headers
    assert "ambient" not in seen.headers.values()
    assert not elsewhere.requests


async def test_a_redirect_is_not_followed(stage):
    with scripted_llm() as elsewhere:
        location = {"location": f"{elsewhere.base_url}/chat/completions"}
        stage.llm.fault = lambda seen: web.Response(status=307, headers=location)
        play = await stage.play(JUDGED)
    assert (play.reason, elsewhere.requests) == (Reason.JUDGE, [])


async def test_an_answer_past_the_size_limit_is_inconclusive(stage):
    stage.llm.fault = lambda seen: completion("x" * 5000)
    assert "max_reply_size" in (await stage.play(JUDGED, llm="max_reply_size: 1KB")).quote


async def test_an_echoed_key_is_in_no_play_and_no_log(stage, caplog):
    caplog.set_level(logging.DEBUG)
    stage.llm.fault = lambda seen: web.Response(status=401, text=seen.headers["authorization"])
    play = await stage.play(JUDGED)
    assert play.quote == "the judge (scripted) failed: HTTP 401 Unauthorized: Bearer [secret]"
    assert stage.llm.api_key not in f"{play}{caplog.text}"


@pytest.mark.parametrize(
    ("fault", "calls"),
    [
        ("down", [Call("judge", "unavailable"), Call("judge", "ok", 100, 10)]),
        ("truncated", [Call("judge", "unusable", 100, 10), Call("judge", "ok", 100, 10)]),
        ("unauthorised", [Call("judge", "unavailable")]),
        ("rate-limited", [Call("judge", "rate_limited")]),
        ("slow", [Call("judge", "timeout")]),
    ],
)
async def test_each_attempt_is_recorded_and_only_a_hopeful_one_follows(stage, fault, calls):
    stage.llm.fault, ledger = first(FAULTS[fault]), RecordingLedger()
    play = await stage.play(JUDGED, ledger=ledger, llm="timeout: 50ms" * (fault == "slow"))
    assert ledger.calls == calls
    assert play.reason is (Reason.OK if len(calls) == 2 else Reason.JUDGE)


async def test_tokens_are_estimated_where_none_are_reported(stage):
    stage.llm.fault = lambda seen: completion('{"pass": true}') | {"usage": "none"}
    await stage.play(JUDGED, ledger=(ledger := RecordingLedger()))
    assert ledger.calls[0].input_tokens > 100


@pytest.mark.parametrize("budget", ["{calls: 2}", "{tokens: 200}"])
async def test_past_the_budget_only_judged_cases_are_inconclusive(stage, budget):
    cases = [checking(f"judge: {n}") for n in "abc"] + [checking("contains: done")]
    plays = await stage.play_all(*cases, llm=f"budget: {budget}")
    assert [play.reason for play in plays] == ["ok", "ok", "budget", "ok"]
    assert len(stage.llm.requests) == 2


async def test_an_outage_does_not_use_up_the_budget(stage):
    stage.llm.fault, ledger = FAULTS["down"], Ledger()
    await stage.play_all(JUDGED, times=3, ledger=ledger, llm="budget: {calls: 1}")
    stage.llm.fault = None
    assert (await stage.play(JUDGED, ledger=ledger, llm="budget: {calls: 1}")).outcome == "pass"


def test_a_run_without_ai_conditions_does_not_import_the_sdk(stage):
    config = stage.write(checking("contains: done"), JUDGED)
    code = "import sys\nfrom monitor.cli.app import main\ntry: main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", code, "run", "-c", config, "--case", "c1"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "monitor.conditions.judged" in modules
    assert "openai" not in modules
