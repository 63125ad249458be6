"""What A2A and AG-UI allow, but the real agents in these tests never send."""

import pytest

from monitor.bots import a2a
from monitor.records.outcomes import Reason
from monitor.records.plays import ToolCall
from tests.bots.fakes import sse
from tests.bots.playing import talk, texts

AG_UI = "type: ag-ui, url: 'URL', max_reply_size: 100000"
FINISHED = {"type": "RUN_FINISHED", "usage": [{"model": "small-1"}]}


async def test_a_busy_a2a_task_is_polled_and_its_progress_note_is_no_reply(tmp_path, monkeypatch):
    monkeypatch.setattr(a2a, "POLL_SECONDS", 0)
    busy = {"state": "TASK_STATE_WORKING", "message": {"parts": [{"text": "Working"}]}}
    done = {"status": {"state": "TASK_STATE_COMPLETED"}}
    results = [
        {"task": {"id": "t", "status": busy}},
        {"id": "t", "artifacts": [{"artifactId": "a", "parts": [{"text": "Done"}]}], **done},
    ]
    played, requests = await talk(
        tmp_path, lambda seen: {"result": results.pop(0)}, "type: a2a, url: 'URL'"
    )
    assert (texts(played), requests[1].json["method"]) == (["Done"], "GetTask")


async def test_ag_ui_chunks_steps_and_reasoning(tmp_path):
    events = [
        {"type": "STEP_STARTED", "stepName": "lookup"},
        {"type": "REASONING_MESSAGE_CONTENT", "messageId": "r", "delta": "hmm"},
        {"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "find", "delta": '{"a"'},
        {"type": "TOOL_CALL_CHUNK", "delta": ": 1}"},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "Hal"},
        {"type": "TEXT_MESSAGE_CHUNK", "delta": "lo"},
    ]
    played, _ = await talk(tmp_path, lambda seen: sse(*events, FINISHED), AG_UI)
    [reply] = played.replies()
    assert (reply.text, reply.flow, reply.model) == ("Hallo", "lookup", "small-1")
    assert reply.tool_calls == [ToolCall("find", {"a": 1})]


async def test_an_ag_ui_snapshot_replaces_the_messages_and_only_the_new_ones_count(tmp_path):
    def handle(seen):
        answer = {"id": "a", "role": "assistant", "content": f"No. {len(seen.json['messages'])}"}
        streamed = {"type": "TEXT_MESSAGE_CONTENT", "messageId": "a", "delta": "No."}
        snapshot = {"type": "MESSAGES_SNAPSHOT", "messages": [*seen.json["messages"], answer]}
        return sse(streamed, snapshot, FINISHED)

    played, _ = await talk(tmp_path, handle, AG_UI, "a", "b")
    assert texts(played) == ["No. 1", "No. 3"]


@pytest.mark.parametrize(
    ("delta", "reason"),
    [
        ([{"op": "remove", "path": "/gone"}], Reason.REPLY_SHAPE),
        ("no patch", Reason.REPLY_SHAPE),
        ([{"op": "copy", "from": "/a", "path": "/a/-"}] * 60, Reason.REPLY_SIZE),
    ],
)
async def test_a_faulty_ag_ui_state_change_is_the_bots_error(tmp_path, delta, reason):
    events = {"type": "STATE_DELTA", "delta": delta}, FINISHED
    played, _ = await talk(tmp_path, lambda seen: sse(*events), f"{AG_UI}, state: {{a: [1]}}")
    assert played.reason is reason
