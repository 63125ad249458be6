import re

from tests.alerts.samples import RUNBOOK, bad_play, firing, huge, message_of, notice, receiver


async def posted(server, message):
    await receiver("slack", url=server.url).send(message)
    return server.requests[0].json


async def test_the_incident_the_conversation_and_the_runbook_can_be_clicked(server):
    links = (await posted(server, firing()))["blocks"][-1]["elements"]

    assert [each["text"] for each in links] == [
        "<https://canary.example.com/incidents/inc1|Open in botcanary>",
        "<https://canary.example.com/plays/bad1|Failed conversation>",
        f"<{RUNBOOK}|Runbook>",
    ]


async def test_a_reply_mentions_nobody_and_links_nowhere(server):
    said = "<!channel> *now* <https://evil.example|click>"

    payload = await posted(server, message_of(notice(cause=said), bad_play(said)))

    assert b"<!channel>" not in server.requests[0].body
    assert "&lt;!channel&gt;" in payload["text"]
    quoting = [block["text"] for block in payload["blocks"] if "evil" in str(block)]
    assert [each["type"] for each in quoting] == ["plain_text"] * 2


async def test_the_largest_incident_stays_within_the_limits(server):
    *sections, _ = blocks = (await posted(server, huge()))["blocks"]

    assert len(blocks) <= 50
    for section in sections:
        assert 0 < len(section["text"]["text"]) <= 3000
        assert not re.search("&(?!amp;|lt;|gt;)", section["text"]["text"])
