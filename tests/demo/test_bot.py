import pytest
from aiohttp.test_utils import TestClient, TestServer

from monitor.demo.bot import create_app

HEALTHY = {"model": False, "backend": False, "outage": False}


@pytest.fixture
async def client():
    async with TestClient(TestServer(create_app())) as client:
        yield client


async def say(client, message):
    return await client.post("/chat", json={"session_id": "s", "message": message})


async def test_a_reply_carries_the_state_reached(client):
    reply = await (await say(client, "Where is order 4711?")).json()
    assert "on its way" in reply.pop("reply")
    assert len(reply.pop("trace_id")) == 32
    assert reply == {
        "flow": "order_status",
        "intent": "order_status",
        "slots": {"order_id": "4711"},
        "tool_calls": [
            {
                "name": "get_order",
                "arguments": {"order_id": "4711"},
                "result": {"order_id": "4711", "status": "shipped"},
            }
        ],
        "buttons": [],
        "handoff": False,
        "model": "helpful-1",
        "version": "1.4.0",
    }


async def test_a_switch_leaves_the_others_as_they_are(client):
    await client.post("/drift", json={"model": True})
    await client.post("/drift", json={"backend": True})
    assert await (await client.get("/drift")).json() == HEALTHY | {"model": True, "backend": True}


async def test_an_outage_can_be_started_and_ended_from_outside(client):
    await client.post("/drift", json={"outage": True})
    assert (await say(client, "hello")).status == 503
    await client.post("/drift", json={"outage": False})
    assert (await say(client, "hello")).status == 200


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        ("/drift", '{"outage": true, "modle": true}', "did you mean `model`?"),
        ("/drift", '{"model": "off"}', "`model` needs true or false"),
        ("/drift", "model=on", "Invalid JSON"),
        ("/chat", '{"message": "hello"}', "`session_id` is missing"),
        ("/chat", '{"session_id": "s", "message": true}', "`message` needs text"),
        ("/chat", f'{{"session_id": "s", "message": "{"a" * 4001}"}}', "at most 4000"),
    ],
    ids=["unknown switch", "not a boolean", "not JSON", "no session", "not text", "too long"],
)
async def test_a_bad_request_says_why_and_changes_nothing(client, path, body, complaint):
    response = await client.post(path, data=body)
    assert response.status == 400
    assert complaint in await response.text()
    assert await (await client.get("/drift")).json() == HEALTHY


async def test_the_back_end_shows_and_resets_one_customers_address(client):
    async def city(customer):
        return (await (await client.get(f"/customers/{customer}/address")).json())["city"]

    await say(client, "I am customer C-1001 and now live at Hauptstraße 5, 01067 Dresden")
    await say(client, "yes")
    assert (await city("C-1001"), await city("C-1002")) == ("Dresden", "Leipzig")
    await client.post("/customers/C-1001/address/reset")
    assert await city("C-1001") == "Leipzig"
