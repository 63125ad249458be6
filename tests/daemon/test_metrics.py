import subprocess

import pytest

from monitor.daemon import metrics
from monitor.daemon.metric_names import METRICS, PREFIX
from monitor.records.controls import ControlKind, Scope
from monitor.watch import actions
from tests.support.daemons import values
from tests.support.llm import scripted_llm
from tests.support.watching import suite


def scrape(world, store_up=True):
    process = metrics.ProcessState(store_up, reloaded=True, reloaded_at=0)
    return metrics.render(world.watch.plan, world.overview, process).decode()


async def test_before_the_first_run_counters_are_zero_and_there_is_no_ratio(world):
    world.write(s=suite("a"))
    async with world.started() as watch:
        await watch.sync()
        text = scrape(world)
    assert values(text, "case_results_total", case="a") == [0, 0, 0, 0]
    assert values(text, "suite_pass_ratio") == []
    assert values(text, "suite_last_run_timestamp_seconds") == []
    assert values(text, "suite_due_timestamp_seconds") == [world.now]


async def test_results_survive_a_restart_and_a_removed_case_leaves(world):
    world.write(s=suite("a", "b", head="labels: {team: care}"))
    world.bot.broken = {"b"}
    async with world.started():
        await world.run()
    async with world.started():
        text = scrape(world)
        assert values(text, "suite_pass_ratio", bot="support", suite="s") == [0.5]
        assert values(text, "case_results_total", case="b", outcome="fail") == [1]
        assert values(text, "suite_failures_total", reason="condition") == [1]
        assert values(text, "turn_duration_seconds_count") == [2]
        assert values(text, "suite_info", team="care", severity="error") == [1]
        world.write(s=suite("a"))
        await world.reload()
        assert 'case="b"' not in scrape(world)


async def test_a_run_that_decided_nothing_has_no_ratio(world):
    world.write(s=suite(("a", "lock: '{{ 1 / 0 }}'")))
    async with world.started():
        await world.run()
        text = scrape(world)
    assert values(text, "suite_pass_ratio") == []
    assert values(text, "suite_cases", outcome="inconclusive") == [1]


@pytest.fixture
async def troubled(world):
    """Every metric has a sample: an incident, a change, an LLM and an undelivered alert."""
    odd = suite("b").replace("name: b", r"""name: 'a "b" \ {c}'""")
    with scripted_llm() as llm:
        world.write(llm.config(), s=odd)
        async with world.started() as watch:
            await world.run(900)
            world.bot.broken, world.bot.model = {"b"}, 'x"\n{y}'
            await world.do(actions.mark, watch.plan.settings, ())
            await world.run(900)
            yield world


async def test_every_documented_metric_is_exported_and_odd_names_stay_text(troubled):
    text = scrape(troubled)
    assert [name for name in METRICS if f"\n{PREFIX}{name}" not in text] == []
    assert values(text, "incident_open", kind="regression", case='a "b" \\ {c}') == [1]
    assert values(text, "incident_silenced") == [0]
    await troubled.do(actions.hold, ControlKind.SILENCE, Scope(), 60)
    assert values(scrape(troubled), "incident_silenced") == [1]


async def test_without_the_store_an_incident_stays_and_no_result_looks_fresh(troubled):
    text = scrape(troubled, store_up=False)
    assert (values(text, "store_up"), values(text, "incident_open")) == ([0], [1])
    assert values(text, "suite_pass_ratio") == values(text, "case_last_outcome") == []


async def test_promtool_finds_nothing(troubled, program):
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=scrape(troubled), capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


async def test_paused_cases_show_and_all_of_them_make_a_paused_suite(world):
    world.write(s=suite("a", "b"))
    async with world.started():
        await world.run()
        for paused, case in enumerate("ab", 1):
            await world.do(actions.hold, ControlKind.PAUSE, Scope(cases=(case,)), 60)
            assert values(scrape(world), "suite_paused_cases") == [paused]
            assert values(scrape(world), "suite_paused") == [paused - 1]
        assert world.overview.suites[0].health == "paused"
