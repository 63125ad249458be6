import asyncio
import errno
import gzip
import ssl
from contextlib import asynccontextmanager, suppress

import httpx
import pytest
import trustme
from aiohttp import web
from pydantic import ValidationError

from monitor.net.access import Access
from monitor.net.request import Request
from monitor.records.outcomes import PlayError, Reason
from tests.support.processes import free_port
from tests.support.servers import serving

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"


@asynccontextmanager
async def raw_server(answer):
    """`answer(reader, writer, head)` writes bytes for each request. Gives URL and request heads."""
    heads = []

    async def connected(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while not writer.is_closing():
                heads.append(await reader.readuntil(b"\r\n\r\n"))
                await answer(reader, writer, heads[-1])
        writer.close()

    server = await asyncio.start_server(connected, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", heads
    finally:
        server.close()


def sending(data):
    async def answer(reader, writer, head):
        writer.write(data)
        writer.close()

    return answer


def compressed(body, encoding="gzip"):
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {encoding}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def failure(client, url, method="GET"):
    with pytest.raises(PlayError) as raised:
        await client.channel().fetch(Request(method, url))
    return raised.value


@pytest.mark.parametrize(
    ("access", "reason"),
    [({"timeout": "200ms"}, Reason.TIMEOUT), ({"max_reply_size": 10}, Reason.REPLY_SIZE)],
)
async def test_an_endless_response_ends_and_its_connection_is_closed(client, access, reason):
    closed = asyncio.Event()

    async def drip(reader, writer, head):
        writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        while not (reader.at_eof() or writer.is_closing()):
            writer.write(b"1\r\nx\r\n")
            await asyncio.sleep(0.005)
        closed.set()

    async with raw_server(drip) as (url, _):
        assert (await failure(client(**access), url)).reason is reason
        await asyncio.wait_for(closed.wait(), 20)


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "POST"])
async def test_a_request_that_may_have_arrived_is_never_sent_again(client, method):
    async def drop_the_second(reader, writer, head):
        writer.write(OK) if b"/first" in head else writer.close()

    async with raw_server(drop_the_second) as (url, heads):
        ours = client()
        await ours.channel().fetch(Request(method, f"{url}/first"))
        assert (await failure(ours, url, method)).reason is Reason.CONNECTION
    assert len(heads) == 2


@pytest.mark.parametrize(("is_streamed", "lost"), [(True, 0), (False, 1)])
async def test_a_server_that_answers_once_a_connection_loses_at_most_one_request(
    client, is_streamed, lost
):
    used, outcomes = set(), []

    async def answer_once(reader, writer, head):
        writer.close() if writer in used else writer.write(OK)
        used.add(writer)

    async with raw_server(answer_once) as (url, heads):
        channel = client().channel()
        for _ in range(6):
            with suppress(PlayError):
                outcomes.append(await channel.fetch(Request("GET", url, is_streamed=is_streamed)))
    assert (len(heads), len(outcomes)) == (6, 6 - lost)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"not http\r\n\r\n", Reason.CONNECTION),
        (b"HTTP/1.1 500 Ung\xfcltig\r\nContent-Length: 0\r\n\r\n", Reason.CONNECTION),
        (b"HTTP/1.1 200 OK\r\nX: " + b"a" * 100_000 + b"\r\n\r\n", Reason.CONNECTION),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}", Reason.BROKEN_STREAM),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n", Reason.BROKEN_STREAM),
        (compressed(gzip.compress(b"0" * 2_000_000)), Reason.REPLY_SIZE),
        (compressed(gzip.compress(gzip.compress(b"0")), "gzip, gzip"), Reason.REPLY_SHAPE),
        (compressed(gzip.compress(b"hello")[:-6]), Reason.BROKEN_STREAM),
        (compressed(b"not gzip"), Reason.REPLY_SHAPE),
    ],
    ids=range(9),
)
async def test_a_broken_response_is_the_servers_error(client, data, reason):
    async with raw_server(sending(data)) as (url, _):
        error = await failure(client(max_reply_size=10**6), f"{url}/hidden-path?key=hidden")
    assert error.reason is reason
    assert "hidden" not in error.detail + error.quote


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"HTTP/1.1 200 OK\r\nX: " + b"a" * 9000 + b"\r\n\r\nok", "ok"),
        (b"HTTP/1.1 200 OK\r\nSet-Cookie: a=\xfc\r\n\r\n\xef\xbb\xbfok", "ok"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=latin-1\r\n\r\n\xfc", "ü"),
        (compressed(gzip.compress(b"0" * 2**17)), "0" * 2**17),
    ],
    ids=range(4),
)
async def test_an_unusual_response_is_read(client, data, text):
    async with raw_server(sending(data)) as (url, _):
        channel = client().channel()
        for _ in range(2):
            assert (await channel.fetch(Request("GET", url))).text == text


async def test_a_refused_connection_names_the_host_alone(client):
    port = free_port()
    error = await failure(client(), f"http://127.0.0.1:{port}/hidden")
    assert error.detail == f"cannot connect to 127.0.0.1:{port}: connection refused"


async def test_a_redirect_is_not_followed(client):
    with (
        serving(lambda seen: {}) as other,
        serving(lambda seen: web.Response(status=307, headers={"location": other.url})) as server,
    ):
        error = await failure(client(headers={"api-key": "k"}), server.url)
    assert (error.reason, error.quote, other.requests) == (Reason.HTTP_STATUS, other.url, [])


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("domain", [False, True])
async def test_cookies_belong_to_one_channel_and_join_the_fixed_ones(client, host, domain):
    def handle(seen):
        cookie = "session=new" + f"; Domain={host}" * domain
        return web.json_response(seen.headers["cookie"], headers={"set-cookie": cookie})

    with serving(handle) as server:
        ours = client(headers={"Cookie": "login=1; session=old"})
        first, request = ours.channel(), Request("GET", server.url.replace("127.0.0.1", host))
        sent = [(await each.fetch(request)).json() for each in (first, first, ours.channel())]
    assert sent == ["login=1; session=old", "login=1; session=new", "login=1; session=old"]


async def test_more_than_a_hundred_requests_are_in_flight_at_once(client):
    everybody = asyncio.Barrier(120)

    async def together(reader, writer, head):
        await everybody.wait()
        writer.write(OK)

    async with raw_server(together) as (url, heads):
        ours = client()
        await asyncio.gather(*(ours.channel().fetch(Request("GET", url)) for _ in range(120)))
    assert len(heads) == 120


async def test_a_private_ca_and_a_client_certificate(client, tmp_path):
    ca, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ca.issue_cert("127.0.0.1").configure_cert(context)
    ca.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    ca.issue_cert("monitor").private_key_and_cert_chain_pem.write_to_path(tmp_path / "us.pem")
    trusting = {"ca_file": tmp_path / "ca.pem"}
    with serving(lambda seen: "in", context) as server:
        assert "is not trusted" in (await failure(client(), server.url)).detail
        assert (await failure(client(tls=trusting), server.url)).reason is Reason.CONNECTION
        ours = client(tls=trusting | {"cert_file": tmp_path / "us.pem"})
        assert (await ours.channel().fetch(Request("GET", server.url))).json() == "in"


async def test_a_proxy_gets_the_request_and_its_own_credentials(client):
    target = f"http://127.0.0.1:{free_port()}/chat"
    async with raw_server(sending(OK)) as (url, heads):
        await client(proxy=url.replace("//", "//u:p@")).channel().fetch(Request("GET", target))
    assert heads[0].startswith(f"GET {target} ".encode())
    assert b"proxy-authorization: basic dtpw" in heads[0].lower()


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_that_is_down_or_turns_us_away_is_not_the_servers_fault(client, scheme):
    request = Request("GET", f"{scheme}://127.0.0.1:{free_port()}/chat")
    refusal = b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n"
    async with raw_server(sending(refusal)) as (refusing, _):
        for proxy in (refusing, f"http://127.0.0.1:{free_port()}"):
            with pytest.raises(PlayError) as raised:
                await client(proxy=proxy).channel().fetch(request)
            assert raised.value.reason is Reason.OWN_NETWORK


async def test_running_out_of_sockets_is_not_the_servers_fault(client, monkeypatch):
    def no_socket(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    request = Request("GET", f"http://127.0.0.1:{free_port()}/chat")
    with monkeypatch.context() as patched, pytest.raises(PlayError, match="ulimit") as raised:
        patched.setattr("socket.socket", no_socket)
        await client().channel().fetch(request)
    assert raised.value.reason is Reason.OWN_NETWORK


async def test_the_environments_proxy_applies_unless_the_host_is_exempt(client, monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "inside.invalid")
    hosts = "outside.invalid", "bot.inside.invalid", "localhost"
    proxies = [client().proxy(httpx.URL(f"https://{host}/")) for host in hosts]
    assert proxies == ["http://proxy.invalid:3128", None, None]


async def test_basic_credentials_come_from_the_settings_or_the_url(client):
    with serving(lambda seen: seen.headers["authorization"]) as server:
        ours = client(basic_auth={"username": "us", "password": "p@ss"})
        one = await ours.channel().fetch(Request("GET", server.url))
        two = (
            await client().channel().fetch(Request("GET", server.url.replace("//", "//us:p%40ss@")))
        )
    assert one.json() == two.json() == "Basic dXM6cEBzcw=="


@pytest.mark.parametrize(
    ("access", "problem"),
    [
        ({"rate_limit": "fast"}, "write it like 2/s"),
        ({"rate_limit": "0/s"}, "is not a rate"),
        ({"headers": {"a": "x\ny"}}, "line break"),
        (
            {"headers": {"Authorization": "x"}, "basic_auth": {"username": "u", "password": "p"}},
            "more than one setting",
        ),
    ],
)
def test_faulty_access_is_refused(access, problem):
    with pytest.raises(ValidationError, match=problem):
        Access.model_validate(access)
