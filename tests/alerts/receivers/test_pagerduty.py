from monitor.alerts.compose import notice_message
from tests.alerts.samples import BASE, ONSET, RUNBOOK, firing, huge, receiver, resolved


async def events(server, *messages):
    for message in messages:
        await receiver("pagerduty", routing_key="R0UTING", url=server.url).send(message)
    return [seen.json for seen in server.requests]


async def test_a_resolve_has_the_keys_of_its_trigger(server):
    trigger, resolve = await events(server, firing(), resolved())

    assert [seen.path for seen in server.requests] == ["/v2/enqueue"] * 2
    assert (trigger["event_action"], resolve["event_action"]) == ("trigger", "resolve")
    assert trigger["dedup_key"] == resolve["dedup_key"] == "botcanary-inc1"
    assert trigger["routing_key"] == resolve["routing_key"] == "R0UTING"
    assert (trigger["payload"]["source"], trigger["payload"]["severity"]) == ("support", "error")
    assert {"href": RUNBOOK, "text": "Runbook"} in trigger["links"]


async def test_a_notice_is_a_change_event_and_opens_no_page(server):
    [event] = await events(server, notice_message("a teardown failed", BASE, ONSET))

    assert server.requests[0].path == "/v2/change/enqueue"
    assert "event_action" not in event
    assert event["payload"]["summary"] == "[Notice] a teardown failed"


async def test_the_largest_incident_stays_within_the_limits(server):
    [event] = await events(server, huge())

    assert len(event["payload"]["summary"]) <= 1024
    assert len(server.requests[0].body) < 512_000
