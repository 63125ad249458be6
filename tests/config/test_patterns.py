import asyncio
import threading
import unicodedata

import pytest

from monitor.config import patterns
from monitor.config.paths import JsonPath
from monitor.config.patterns import Pattern, SlowPatternError, patiently
from monitor.records.outcomes import Reason
from monitor.records.plays import Reply
from tests.support.written import verdict_of

SLOW = "(a|aa)+b"
TEXT = "a" * 60 + "!ba"


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(patterns, "OFF_LOOP_SECONDS", 0.03)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (f"matches: '{SLOW}'", TEXT),
        (f"not: {{matches: '{SLOW}'}}", TEXT),
        (f"data: {{x: {{matches: '{SLOW}'}}}}", ""),
        (f"""response: {{"$[?search(@, '{SLOW}')]": a}}""", ""),
        (f"""response: {{"$[?match(@, '{SLOW}a')]": a}}""", ""),
        (f"json_schema: {{pattern: '{SLOW}'}}", f'"{TEXT}"'),
        (f"json_schema: {{patternProperties: {{'{SLOW}': true}}}}", f'{{"{TEXT}": 1}}'),
        (
            f"json_schema: {{additionalProperties: false, patternProperties: {{'{SLOW}': true}}}}",
            f'{{"{TEXT}": 1}}',
        ),
        (
            "json_schema: {$schema: 'http://json-schema.org/draft-07/schema#', "
            f"items: {{$ref: '#'}}, pattern: '{SLOW}'}}",
            f'["{TEXT}"]',
        ),
    ],
)
async def test_a_pattern_that_backtracks_is_undecided_wherever_it_stands(source, text):
    verdict = await verdict_of(source, Reply(text, data={"x": TEXT}, raw=[TEXT]))
    assert (verdict.held, verdict.reason) == (None, Reason.SLOW_PATTERN)


def test_a_reply_mapping_has_a_limit_too():
    with pytest.raises(SlowPatternError):
        JsonPath(f"$[?search(@, '{SLOW}')]").find([TEXT])


async def test_many_quick_searches_share_one_limit():
    pattern = Pattern(SLOW)
    with pytest.raises(SlowPatternError):
        await patiently(lambda: [pattern.search("a" * 12 + "!b", {}) for _ in range(10**7)])


async def test_the_loop_runs_while_a_slow_pattern_has_its_second_try():
    loop_ran, loop, pattern = threading.Event(), asyncio.get_running_loop(), Pattern(SLOW)
    on_loop = threading.current_thread()

    def work():
        if threading.current_thread() is on_loop:
            return pattern.search(TEXT, {})
        loop.call_soon_threadsafe(loop_ran.set)
        return loop_ran.wait(60)

    assert await patiently(work) is True


async def test_work_on_a_large_reply_never_starts_on_the_loop():
    assert await patiently(threading.current_thread, 10**6) is not threading.current_thread()


def test_a_variable_matches_literally():
    pattern = Pattern("^{{ price }}$")
    assert pattern.search("$1.50", {"price": "$1.50"})
    assert not pattern.search("$1x50", {"price": "$1.50"})


def test_a_long_run_of_combining_marks_is_normalised_in_short_pieces(monkeypatch):
    lengths, normalize = [], unicodedata.normalize

    def measured(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measured)
    text = patterns.composed("Ko\u0308ln " + "\u0301\u0316" * 5000)
    assert text.startswith("Köln ") and len(text) == 10_005
    assert max(lengths) <= 32
