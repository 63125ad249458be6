import re
from string import Formatter

import pytest

from monitor.demo import bot_dialogue
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_phrases import PHRASES

ADDRESS = "Hauptstraße 5, 01067 Dresden"
SLOTS = {"street": "Hauptstraße 5", "zip": "01067", "city": "Dresden"}


@pytest.fixture
def bot():
    return SupportBot(seed=1)


def talk(bot, *messages, session="s"):
    return [bot.answer(session, message) for message in messages]


def test_changes_an_address_only_after_a_yes(bot):
    asked, read_back, done = talk(bot, "I have moved", ADDRESS, "yes")
    assert asked["flow"] == read_back["flow"] == done["flow"] == "address_change"
    assert "new address" in asked["reply"]
    assert (read_back["slots"], read_back["tool_calls"]) == (SLOTS, [])
    [call] = done["tool_calls"]
    assert (call["name"], call["arguments"]) == ("update_address", {"customer": "C-1000", **SLOTS})
    assert call["result"]["reference"] == re.search(r"AC-\d{6}", done["reply"])[0]
    assert bot.backend.address("C-1000") == SLOTS


@pytest.mark.parametrize(
    "messages",
    [
        [f"Please change my address to {ADDRESS}", "Yes, thanks for asking"],
        ["I moved", "Hauptstraße 5", "01067", "dresden", "ok"],
        ["I moved", "Hauptstraße 5, 01069 Dresden", "no, the zip is 01067", "yes"],
        ["I moved", "Hauptstraße 5, 01069 Dresden", "yes, but 01067", "yes"],
        ["I moved", "Lindenweg 9, 10115 Berlin", "no", ADDRESS, "/affirm"],
        ["I moved", "When are you open?", ADDRESS, f"Yes, {ADDRESS} is my new address"],
        ["bin umgezogen", "yes", "hauptstraße 5 01067 dresden", "ja mach schon"],
    ],
)
def test_reaches_the_right_address_by_detours(bot, messages):
    *before, done = talk(bot, *messages)
    assert not any(reply["tool_calls"] for reply in before)
    assert done["tool_calls"][0]["arguments"].items() >= SLOTS.items()


@pytest.mark.parametrize("way_out", ["no", "never mind", "I want a human"])
def test_a_later_yes_does_not_save_a_withdrawn_address(bot, way_out):
    assert talk(bot, ADDRESS, way_out, "yes")[-1]["tool_calls"] == []


def test_a_second_yes_does_not_save_again(bot):
    assert talk(bot, ADDRESS, "yes", "yes")[-1]["tool_calls"] == []


def test_repeats_a_reference_once_there_is_one(bot):
    early, _, done, again = talk(bot, "My reference?", ADDRESS, "yes", "My reference?")
    assert "AC-" not in early["reply"]
    assert done["tool_calls"][0]["result"]["reference"] in again["reply"]


def test_keeps_to_german_when_a_message_does_not_tell(bot):
    assert "geändert" in talk(bot, "Ich bin umgezogen", ADDRESS, "ok")[-1]["reply"]


def test_asks_for_the_order_number_until_it_finds_the_order(bot):
    asked, missed, found = talk(bot, "Where is my order?", "9999", "4711")
    assert "order number" in asked["reply"]
    assert missed["tool_calls"][0]["result"] == {"error": "not_found"}
    assert "on its way" in found["reply"]


def test_only_a_request_for_a_human_hands_off(bot):
    replies = talk(bot, "hello", "qwertz", "/handoff")
    assert [(reply["intent"], reply["handoff"]) for reply in replies] == [
        ("greeting", False),
        ("fallback", False),
        ("handoff", True),
    ]


def test_the_drifted_model_claims_a_change_that_it_did_not_make(bot):
    before = bot.backend.address("C-1000")
    usual_model = bot.answer("other", "hello")["model"]
    bot.drift.model = True
    done = talk(bot, ADDRESS, "yes")[-1]
    assert "changed" in done["reply"]
    assert done["model"] != usual_model
    assert (done["tool_calls"], bot.backend.address("C-1000")) == ([], before)


def test_the_drifted_back_end_makes_the_order_status_wrong(bot):
    bot.drift.backend = True
    reply = bot.answer("s", "Where is order 4711?")
    assert reply["tool_calls"][0]["result"] == {"order_id": "4711", "state": "shipped"}
    assert "on hold" in reply["reply"]


def test_the_answer_about_returns_is_slightly_flaky(bot):
    replies = talk(bot, *["Can I return this?"] * 1000)
    assert 20 < sum("30 days" not in reply["reply"] for reply in replies) < 80


def test_wording_varies_but_a_seed_repeats_it():
    first, second = (talk(SupportBot(seed=7), *["hello"] * 20) for _ in range(2))
    assert first == second
    assert len({reply["reply"] for reply in first}) > 1


def test_forgets_the_session_that_has_been_silent_longest(bot, monkeypatch):
    monkeypatch.setattr(bot_dialogue, "MAX_SESSIONS", 2)
    for session in ("active", "silent", "active", "new"):
        bot.answer(session, ADDRESS)
    assert bot.answer("active", "yes")["tool_calls"]
    assert not bot.answer("silent", "yes")["tool_calls"]


def test_every_wording_in_both_languages_has_the_same_placeholders():
    assert PHRASES["en"].keys() == PHRASES["de"].keys()
    for name in PHRASES["en"]:
        placeholders = {
            frozenset(part[1] for part in Formatter().parse(wording) if part[1])
            for wording in PHRASES["en"][name] + PHRASES["de"][name]
        }
        assert len(placeholders) == 1, name
