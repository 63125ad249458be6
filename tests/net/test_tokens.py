import asyncio
from base64 import b64decode
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from aiohttp import web

from monitor.config import secrets
from monitor.net import tokens
from monitor.net.request import Request
from monitor.records.outcomes import PlayError, Reason
from tests.bots.playing import talk
from tests.support.servers import serving


@pytest.fixture
def issuer(monkeypatch):
    """Gives tokens that last for 2 s of its `now`, and accepts only those at any other path."""

    def handle(seen):
        if seen.path != "/token":
            token = seen.headers["authorization"].removeprefix("Bearer ")
            return token if server.valid.get(token, 0) > server.now else web.Response(status=401)
        server.valid[token := f"issued-{len(server.requests)}"] = server.now + 2
        return server.refusal or {"access_token": token, "expires_in": "2"}

    with serving(handle) as server:
        server.now, server.valid, server.refusal = 100, {}, None
        server.oauth2 = {
            "token_url": f"{server.url}/token",
            "client_id": "our id",
            "client_secret": "a:b&c",
            "scope": ["chat", "read"],
        }
        monkeypatch.setattr(tokens, "time", SimpleNamespace(monotonic=lambda: server.now))
        yield server


async def ask(client, issuer):
    return (await client.channel().fetch(Request("POST", issuer.url))).json()


def paths(issuer):
    return [seen.path for seen in issuer.requests]


async def test_one_token_serves_everybody_and_is_renewed_before_it_expires(client, issuer):
    ours = client(oauth2=issuer.oauth2, headers={"x-api-key": "for the bot"})
    assert set(await asyncio.gather(*(ask(ours, issuer) for _ in range(3)))) == {"issued-1"}
    issuer.now += 1.5
    assert secrets.scrub(await ask(ours, issuer)) == "[secret]"
    assert paths(issuer) == ["/token", "/", "/", "/", "/token", "/"]
    asked = issuer.requests[0]
    assert b64decode(asked.headers["authorization"][6:]) == b"our+id:a%3Ab%26c"
    assert asked.body == b"grant_type=client_credentials&scope=chat+read"
    assert "x-api-key" not in asked.headers


async def test_the_credentials_can_go_into_the_form(client, issuer):
    oauth2 = issuer.oauth2 | {"client_auth": "form", "params": {"audience": "bot"}}
    await ask(client(oauth2=oauth2), issuer)
    form = parse_qs(issuer.requests[0].body.decode())
    assert (form["client_secret"], form["audience"]) == (["a:b&c"], ["bot"])
    assert "authorization" not in issuer.requests[0].headers


async def test_a_revoked_token_is_replaced_once(client, issuer):
    ours = client(oauth2=issuer.oauth2)
    await ask(ours, issuer)
    issuer.valid.clear()
    assert await ask(ours, issuer) == "issued-4"
    issuer.refusal, issuer.valid = {"access_token": "never-valid"}, {}
    with pytest.raises(PlayError, match="HTTP 401"):
        await ask(ours, issuer)
    assert paths(issuer)[5:] == ["/", "/token", "/"]


@pytest.mark.parametrize("refusal", [{"token": "elsewhere"}, {"access_token": "a\nb"}, [1]])
async def test_a_failed_renewal_is_ours_once_the_old_token_has_expired(client, issuer, refusal):
    ours = client(oauth2=issuer.oauth2)
    await ask(ours, issuer)
    issuer.refusal, issuer.now = refusal, 101.5
    assert await ask(ours, issuer) == "issued-1"
    issuer.now = 103
    with pytest.raises(PlayError) as raised:
        await ask(ours, issuer)
    assert (raised.value.reason, raised.value.quote) == (Reason.CREDENTIALS, "")
    issuer.refusal, issuer.now = None, 104
    assert await ask(ours, issuer) == "issued-5"


async def test_the_wait_for_a_token_is_outside_the_latency(tmp_path):
    async def handle(seen):
        await asyncio.sleep(0.1 * (seen.path == "/token"))
        return {"access_token": "slow-token", "reply": "hi"}

    played, _ = await talk(
        tmp_path,
        handle,
        "url: 'URL', body: '{{ message }}', reply: {text: $.reply}, "
        "oauth2: {token_url: 'URL/token', client_id: us, client_secret: hush-hush}",
    )
    assert played.duration - next(played.replies()).latency >= 0.1


def test_tokens_are_forgotten_some_time_after_their_owner_and_compile_no_pattern():
    class Owner:
        pass

    secrets.register("a-lasting-secret")
    secrets.scrub("")
    compiled = secrets.any_of.cache_info().misses
    secrets.register_while(lasting := Owner(), "long/lived")
    for n in range(400):
        secrets.register_while(Owner(), f"brief-{n:03}")
    scrubbed = secrets.scrub("long%2Flived brief-000 brief-398 a-lasting-secret")
    assert scrubbed == "[secret] brief-000 [secret] [secret]"
    assert secrets.any_of.cache_info().misses == compiled
    del lasting


def test_of_rotated_long_tokens_the_latest_and_those_still_configured_are_kept(monkeypatch):
    monkeypatch.setattr(secrets, "_long", {})
    monkeypatch.setattr(secrets, "_MAX_LONG", 5)
    fixed, rotated = "f" * 200, [f"{n}-" * 100 for n in range(9)]
    for token in rotated:
        secrets.register(fixed)
        secrets.register(token)
    scrubbed = [secrets.scrub(each) for each in (fixed, rotated[-2], rotated[0])]
    assert scrubbed == ["[secret]", "[secret]", rotated[0]]
