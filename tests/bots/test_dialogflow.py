import json
from urllib.parse import parse_qs

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from monitor.bots.dialogflow import DialogflowSettings
from monitor.records.plays import Button, ToolCall
from tests.bots.playing import play, suite, talk, texts
from tests.support.projects import problems_of, write_project
from tests.support.servers import serving

AGENT = "projects/p/locations/europe-west3/agents/a"
BOT = f"type: dialogflow-cx, url: 'URL', agent: {AGENT}, environment: live"
USE = {
    "displayName": "Shop",
    "action": "update_address",
    "inputActionParameters": {"zip": "01067"},
    "outputActionParameters": {"ok": True},
}
ANSWER = {
    "responseId": "r1",
    "queryResult": {
        "text": "hi",
        "parameters": {"zip": "01067"},
        "responseMessages": [
            {"text": {"text": ["Saved.", "Anything else?"]}},
            {"payload": {"richContent": [[{"type": "chips", "options": [{"text": "No"}]}]]}},
            {"liveAgentHandoff": {}},
            {"toolCall": {"tool": f"{AGENT}/tools/t", "action": "locate"}},
        ],
        "webhookStatuses": [{}],
        "currentFlow": {"displayName": "Address"},
        "match": {"intent": {"displayName": "moved"}, "matchType": "INTENT"},
        "traceBlocks": [
            {"playbookTraceMetadata": {"displayName": "Main"}, "actions": [{"toolUse": USE}]}
        ],
    },
}


async def test_a_reply_is_read_and_parameters_are_sent_once(tmp_path):
    entry = f"{BOT}, parameters: {{customer: 7}}"
    played, requests = await talk(tmp_path, lambda seen: ANSWER, entry, "hi", "no")
    reply = next(played.replies())
    assert (reply.text, reply.buttons) == ("Saved.\nAnything else?", [Button("No")])
    assert (reply.flow, reply.intent, reply.handoff) == ("Address", "moved", True)
    assert reply.data == {"zip": "01067"}
    assert reply.tool_calls == [
        ToolCall("update_address", {"zip": "01067"}, {"ok": True}),
        ToolCall("locate"),
    ]
    sent = [seen.json["queryParams"].get("parameters") for seen in requests]
    assert sent == [{"customer": 7}, None]


@pytest.mark.real
@pytest.mark.slow
async def test_the_request_and_the_sample_reply_fit_googles_own_types(tmp_path):
    google = pytest.importorskip("google.cloud.dialogflowcx_v3")
    written = google.DetectIntentResponse.from_json(json.dumps(ANSWER))
    assert written.query_result.trace_blocks[0].actions[0].tool_use.action == "update_address"
    answer = json.loads(google.DetectIntentResponse.to_json(written))
    entry = f"{BOT}, language: de, parameters: {{customer: 7}}, disable_webhooks: true"
    played, [seen] = await talk(tmp_path, lambda seen: answer, entry)
    assert texts(played) == ["Saved.\nAnything else?"]
    request = google.DetectIntentRequest.from_json(seen.body)
    assert (request.query_input.text.text, request.query_input.language_code) == ("hi", "de")
    assert request.response_view.name.endswith("FULL") and request.query_params.disable_webhook
    assert seen.path == f"/v3/{AGENT}/environments/live/sessions/{played.session_id}:detectIntent"
    assert len(played.session_id) <= 36


def test_the_host_follows_the_region_and_the_draft_has_no_environment():
    written = {"type": "x", "agent": AGENT, "environment": "draft", "headers": {"a": "b"}}
    assert DialogflowSettings.model_validate(written).session_url("s") == (
        f"https://europe-west3-dialogflow.googleapis.com/v3/{AGENT}/sessions/s"
    )


async def test_a_service_account_signs_for_its_token(tmp_path):
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    token = {"access_token": "ya29.token", "expires_in": 3599}
    with serving(lambda seen: token if seen.path == "/token" else ANSWER) as server:
        account = {"client_email": "us@p.invalid", "token_uri": f"{server.url}/token"}
        (tmp_path / "key.json").write_text(json.dumps(account | {"private_key": private.decode()}))
        entry = BOT.replace("URL", server.url) + ", service_account_file: key.json"
        await play(tmp_path, f"bots: {{b: {{{entry}}}}}", ["one", "two"])
    asked, *turns = server.requests
    [assertion] = parse_qs(asked.body.decode())["assertion"]
    assert jwt.decode(assertion, public, audience=account["token_uri"])["iss"] == "us@p.invalid"
    assert [seen.headers["authorization"] for seen in turns] == ["Bearer ya29.token"] * 2


@pytest.mark.parametrize("content", ["", "[]", '{"private_key": "x"}'])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "key.json").write_text(content)
    entry = BOT.replace("URL", "http://127.0.0.1:1") + ", service_account_file: key.json"
    [problem] = problems_of(write_project(tmp_path, f"bots: {{b: {{{entry}}}}}", a=suite(["hi"])))
    assert problem.endswith("is not the JSON key of a service account")
