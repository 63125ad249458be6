"""The example suites, played against the demo bot."""

from pathlib import Path

import pytest
import yaml

from monitor.demo import bot_dialogue
from monitor.demo.bot import create_app
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_entry import LLM_SUITES, PLAIN_SUITES, demo_settings
from monitor.project.loader import load_project
from monitor.records.outcomes import Outcome
from tests.support.projects import play_project, write_project
from tests.support.servers import serving_app


@pytest.fixture
def bot(monkeypatch):
    monkeypatch.setattr(bot_dialogue, "VAGUE_SHARE", 0)
    return SupportBot(seed=1)


@pytest.fixture
def config(bot, tmp_path):
    with serving_app(create_app(bot)) as url:
        yield write_project(tmp_path, yaml.safe_dump(demo_settings(url)))


async def not_passing(config):
    plays = await play_project(config)
    return {(p.suite, p.case): p.outcome for p in plays if p.outcome is not Outcome.PASS}


def test_every_example_suite_is_shipped():
    in_checkout = (Path(__file__).resolve().parents[2] / "suites").rglob("*.yaml")
    assert sorted(in_checkout) == sorted(PLAIN_SUITES + LLM_SUITES)


async def test_the_healthy_bot_passes_in_any_wording(config):
    for _ in range(10):
        assert await not_passing(config) == {}


async def test_model_drift_fails_the_address_changes_alone(bot, config):
    bot.drift.model = True
    assert await not_passing(config) == {
        ("address-change", "step-by-step"): Outcome.FAIL,
        ("address-change", "corrects-a-typo"): Outcome.FAIL,
        ("address-change", "in-german"): Outcome.FAIL,
        ("address-saved", "reaches-the-shop"): Outcome.FAIL,
    }


async def test_back_end_drift_fails_the_known_orders_alone(bot, config):
    bot.drift.backend = True
    assert await not_passing(config) == {
        ("order-status", "by-number[shipped]"): Outcome.FAIL,
        ("order-status", "by-number[processing]"): Outcome.FAIL,
        ("order-status", "by-number[delivered]"): Outcome.FAIL,
        ("order-status", "in-german"): Outcome.FAIL,
    }


async def test_an_outage_ends_every_case_in_an_error(bot, config):
    bot.drift.outage = True
    assert {play.outcome for play in await play_project(config)} == {Outcome.ERROR}


async def test_a_vague_answer_fails_the_flaky_case_alone(config, monkeypatch):
    monkeypatch.setattr(bot_dialogue, "VAGUE_SHARE", 1)
    assert await not_passing(config) == {("front-desk", "return-policy"): Outcome.FAIL}


def test_the_judged_suite_loads_with_an_llm(tmp_path):
    never_called = "http://127.0.0.1:1"
    settings = demo_settings(never_called, LLM_SUITES)
    settings["llm"] = {"model": "any", "base_url": never_called, "api_key": "unused-key"}
    project = load_project(write_project(tmp_path, yaml.safe_dump(settings)))
    assert [script.key.case for script in project.scripts] == ["step-by-step", "impatient-customer"]
