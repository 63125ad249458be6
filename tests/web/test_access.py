import pytest

from monitor.web.access import LOGIN_SECONDS
from tests.support.watching import suite

VIEWER, OPERATOR = "v" * 16, "o" * 16
TOKENS = f"viewer_token: {VIEWER}\noperator_token: {OPERATOR}\n"
READS = "/", "/incidents", "/suites/support/s", "/api/status", "/api/suites/support/s"
ACTS = "runs", "silence", "pause", "resume", "accept", "mark"
SILENCE = {"for": "1h", "reason": "a test"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    "config", ["listen: ':9753'", "public_url: https://canary.example", "allowed_hosts: canary"]
)
async def test_without_a_token_a_page_that_others_can_reach_stays_shut(visit, config):
    site = await visit(config)
    for path in READS:
        assert "stays shut" in await site.html(path, status=403)
    await site.api("/silence", SILENCE, 403)


async def test_a_proxy_in_front_of_loopback_needs_a_token_too(visit):
    await (await visit()).html("/", status=403, headers={"X-Forwarded-For": "192.0.2.1"})


async def test_a_viewer_only_reads_and_an_operator_acts(world, visit):
    site = await visit(TOKENS)
    for path in READS:
        assert "support" not in (await site.html(path, status=401)).replace(path, "")
        await site.html(path, status=401, headers=bearer("wrong"))
        await site.html(path, headers=bearer(VIEWER))
    for path in [*ACTS, *(f"api/{act}" for act in ACTS), "chats", "chats/1", "drift"]:
        await site.html(f"/{path}", SILENCE, 401)
        await site.html(f"/{path}", SILENCE, 403, headers=bearer(VIEWER))
    await site.html("/chats", status=403, headers=bearer(VIEWER))
    assert "Run now" not in await site.text("/suites/support/s", headers=bearer(VIEWER))
    assert not world.overview.muting.controls
    await site.api("/silence", SILENCE, headers=bearer(OPERATOR))
    assert world.overview.muting.controls


async def log_in(site, token, back):
    await site.html("/login", {"token": token, "back": back}, 303, allow_redirects=False)
    cookie = site.response.cookies["botcanary"]
    assert cookie["httponly"] and token not in cookie.value
    return site.response.headers["Location"], {"Cookie": f"botcanary={cookie.value}"}


async def test_a_login_keeps_the_link_and_ends_with_time_or_with_its_token(world, visit):
    site = await visit(TOKENS)
    assert 'name="back" value="/incidents"' in await site.html("/incidents", status=401)
    assert "not valid" in await site.text("/login", {"token": "ü"}, 401)
    landing, cookie = await log_in(site, VIEWER, "/incidents")
    assert landing == "/incidents"
    await site.html("/", headers=cookie)
    await site.html("/chats", status=403, headers=cookie)
    world.now += LOGIN_SECONDS + 1
    await site.html("/", status=401, headers=cookie)

    _, cookie = await log_in(site, VIEWER, "/")
    world.write(TOKENS.replace(VIEWER, "w" * 16), s=suite("a"))
    await world.reload()
    await site.html("/", status=401, headers=cookie)


@pytest.mark.parametrize("back", ["https://other.example", "//other.example", "/\\other.example"])
async def test_a_form_leads_back_to_our_own_pages_only(visit, back):
    assert (await log_in(await visit(TOKENS), VIEWER, back))[0] == "/"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
    ],
)
async def test_other_sites_and_foreign_hosts_cannot_act(world, visit, headers, status):
    site = await visit()
    await site.html("/silence", SILENCE, status, headers=headers)
    assert not world.overview.muting.controls


async def test_other_sites_may_link_to_a_page_but_not_fetch_or_frame_it(visit):
    site = await visit()
    await site.html("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert "frame-ancestors 'none'" in site.response.headers["Content-Security-Policy"]
    await site.html("/", status=403, headers={"Sec-Fetch-Site": "cross-site"})


@pytest.mark.parametrize("kept", ["/canary", ""])
async def test_behind_a_proxy_under_a_path(visit, kept):
    site = await visit(f"{TOKENS}public_url: https://ops.example/canary/")
    headers = bearer(OPERATOR) | {"Host": "ops.example", "Origin": "https://ops.example"}
    assert 'href="/canary/suites/support/s"' in await site.html(f"{kept}/", headers=headers)
    assert "--page" in await site.html(f"{kept}/static/style.css", headers=headers)
    await site.html(f"{kept}/silence", SILENCE, 303, headers=headers, allow_redirects=False)
    assert site.response.headers["Location"] == "/canary/"
