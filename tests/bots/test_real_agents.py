import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from monitor.records.outcomes import Reason
from monitor.records.plays import ToolCall
from tests.bots.playing import play, texts
from tests.support.processes import Process, answers, free_port

pytestmark = [pytest.mark.real, pytest.mark.slow, pytest.mark.xdist_group("real_agents")]


@pytest.fixture(scope="module")
def url():
    if not all(map(find_spec, ("a2a", "pydantic_ai", "ag_ui", "uvicorn"))):
        pytest.skip("the `real` dependency group is not installed")
    port = free_port()
    with Process(sys.executable, Path(__file__).with_name("real_agents.py"), port) as process:
        process.wait_until(lambda: answers(f"http://127.0.0.1:{port}/.well-known/agent-card.json"))
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("version", ["1.0", "0.3"])
async def test_a2a_continues_a_task_that_needs_input(tmp_path, url, version, stream):
    config = f"bots: {{b: {{type: a2a, url: '{url}/a2a', version: {version}, stream: {stream}}}}}"
    played, failed = await play(tmp_path, config, ["hello", "book", "Dresden", "book"], ["fail"])
    assert texts(played) == ["Hi", "Draft\nWhere?", "Booked in Dresden", "Draft\nWhere?"]
    assert [(reply.flow, reply.data) for reply in played.replies()][:3] == [
        (None, {}),
        ("input-required", {}),
        ("completed", {"city": "Dresden"}),
    ]
    assert (failed.reason, failed.quote) == (Reason.BOT_ERROR, "No database")


@pytest.mark.parametrize("stream", [False, True])
async def test_a2a_points_to_a_wrong_version(tmp_path, url, stream):
    config = f"bots: {{b: {{type: a2a, url: '{url}/only-1.0', version: 0.3, stream: {stream}}}}}"
    [played] = await play(tmp_path, config, ["hello"])
    assert played.detail == "turn 1: the agent reported an error; check `version`"


async def test_ag_ui_carries_messages_tools_and_state_from_turn_to_turn(tmp_path, url):
    config = f"bots: {{b: {{type: ag-ui, url: '{url}/ag-ui', state: {{cities: []}}}}}}"
    played, failed = await play(tmp_path, config, ["Bonn", "Ulm"], ["fail"])
    assert texts(played) == ["Bonn;sunny;", "Bonn;sunny;Ulm;sunny;"]
    first, second = played.replies()
    assert (first.data, second.data) == ({"cities": ["Bonn"]}, {"cities": ["Bonn", "Ulm"]})
    assert second.tool_calls == [ToolCall("weather", {"city": "Ulm"}, "sunny")]
    assert (failed.reason, failed.quote) == (Reason.BROKEN_STREAM, "the model is down")
