"""A secret in every setting that can hold one, servers that echo them, and a search for leaks."""

import re
import sqlite3
import sys
import zlib
from contextlib import closing
from subprocess import run

import pytest
import trustme
from aiohttp import web

from tests.support.daemons import Served
from tests.support.processes import free_port
from tests.support.projects import write_project
from tests.support.servers import serving

MARK = "Pl4nted"
# Each §name is a secret, written out or taken from the environment.
CONFIG = """
listen: PORT
viewer_token: §viewer_0123456789
operator_token: §operator_0123456789
vars: {password: §var}
regression: {confirm_for: 0}
bots:
  echoing:
    url: URL/ok/§path?token=§query
    headers: {Authorization: "Bearer §bearer", X-Api-Key: §header, Cookie: §cookie}
    query: {key: §extra_query}
    body: {message: "{{ message }}", secret: §body}
    reply: &echo {text: $.echo, flow: $.echo, model: $.echo, trace_id: $.echo, data: $}
    tls: {cert_file: client.pem, password: §tls}
  failing:
    url: http://user:§userinfo@HOST/x
    body: &body {message: "{{ message }}"}
    reply: *echo
  proxied: {url: URL/x, proxy: "http://user:§proxy@HOST", body: *body, reply: *echo}
  basic: {url: URL/x, basic_auth: {username: user, password: §basic}, body: *body, reply: *echo}
  oauth:
    url: URL/x
    oauth2: {token_url: URL/token, client_id: us, client_secret: §client, client_auth: form}
    body: *body
    reply: *echo
  refused:
    url: URL/x
    oauth2: {token_url: URL/x, client_id: us, client_secret: §refused_client}
    body: *body
    reply: *echo
  socket: {type: websocket, url: "ws://HOST/x?token=§socket", body: *body, reply: *echo}
  rasa: {type: rasa, url: URL/ok, token: §rasa}
  openai: {type: openai, base_url: URL/x, model: m, api_key: §openai}
  a2a: {type: a2a, url: URL/x, headers: {x-token: §a2a}}
  agui: {type: ag-ui, url: URL/x, headers: {x-token: §agui}}
  directline: {type: directline, url: URL/x, secret: §directline}
  dialogflow:
    type: dialogflow-cx
    url: URL/x
    agent: projects/p/locations/global/agents/a
    environment: draft
    headers: {Authorization: "Bearer §dialogflow"}
backends:
  api: {url: URL/x, headers: {x-api-key: §backend}}
llm: {model: m, base_url: URL/x, api_key: §llm, attempts: 1}
alerts:
  - {type: webhook, url: URL/told/§hook, secret: §signing, include_replies: true, changes: true}
  - {type: webhook, url: URL/x/§dead_hook}
  - {type: slack, url: URL/x/§slack}
  - {type: pagerduty, url: URL/x, routing_key: §pagerduty}
  - {type: alertmanager, url: URL/x, basic_auth: {username: user, password: §alertmanager}}
  - {type: sentry, dsn: "http://§alert_dsn@HOST/x/1"}
  - {type: apprise, url: "json://user:§apprise@HOST/x"}
sentry: "http://§dsn@HOST/told/2"
heartbeat: URL/x/§heartbeat
"""
EVERY_BOT = """
bot: [BOTS]
schedule: 1s
cases: [{name: plain, turns: [{user: "{{ password }}", conditions: [{equals: "{{ password }}"}]}]}]
"""
SERVICES = """
bot: echoing
schedule: 1s
cases:
  - {name: judged, turns: [{user: hi, conditions: [{judge: polite}]}]}
  - {name: generated, turns: [{user: {generate: greet}}]}
  - {name: asks, turns: [{user: hi, conditions: [{http: {backend: api, within: 0}}]}]}
  - {name: prepared, setup: {backend: api}, teardown: {backend: api}, turns: [{user: hi}]}
"""


def echo(seen):
    if seen.path.startswith("/token"):
        return {"access_token": f"{MARK}Obtained", "expires_in": 3600}
    said = f"{seen.path} {dict(seen.headers)} {seen.body.decode(errors='replace')}"
    if "/webhooks/rest" in seen.path:
        return [{"text": said}]
    if seen.path.startswith(("/ok", "/told")) and "/tracker" not in seen.path:
        return {"echo": said}
    return web.Response(status=500, text=said)


def everything_in(database):
    with closing(sqlite3.connect(database)) as db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            for row in db.execute(f"SELECT * FROM {table}"):
                yield from (
                    zlib.decompress(v).decode() if isinstance(v, bytes) else str(v) for v in row
                )


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("from_environment", [True, False])
def test_no_planted_secret_reaches_any_output(tmp_path, from_environment):
    planted = {name: MARK + name.replace("_", "") for name in re.findall(r"§(\w+)", CONFIG)}
    trustme.CA().issue_cert("us.example").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "client.pem"
    )
    with serving(echo) as server, pytest.MonkeyPatch.context() as environment:
        for name, secret in planted.items():
            environment.setenv(f"S_{name}", secret)
        port = free_port()
        config = CONFIG.replace("URL", server.url).replace("PORT", str(port))
        config = config.replace("HOST", server.url.removeprefix("http://"))
        if from_environment:  # inside { }, a reference needs quotes
            config = re.sub(r'(?<=: )([^\s"]*§[^\s,}"]*)(?=[,}\n])', r'"\1"', config)
        config = re.sub(
            r"§(\w+)", lambda m: f"${{S_{m[1]}}}" if from_environment else planted[m[1]], config
        )
        bots = re.findall(r"^  (\w+):", CONFIG.partition("bots:")[2].partition("backends")[0], re.M)
        path = write_project(
            tmp_path, config, all=EVERY_BOT.replace("BOTS", ", ".join(bots)), more=SERVICES
        )
        outputs = {}

        def command(*arguments):
            line = [sys.executable, "-m", "monitor", *map(str, arguments), "-c", path]
            done = run(line, capture_output=True, text=True, cwd=tmp_path)
            assert done.returncode in (0, 1, 3) and done.stdout, done.stderr
            outputs[" ".join(line[3:-2])] = done.stdout + done.stderr

        with Served(path, port, "--log-level=debug").ready() as daemon:
            daemon.wait_until(
                lambda: (
                    len(
                        set(
                            re.findall(
                                r'incident_open\{.*?bot="(\w+)"', daemon.get("/metrics").text
                            )
                        )
                    )
                    == len(bots)
                ),
                timeout=150,
            )
            daemon.wait_until(lambda: daemon.output.count("told webhook:") >= len(bots))
            paths = ["/metrics", "/readyz", "/", "/api/status"]
            for page in paths:
                answer = daemon.get(page, token=planted["viewer_0123456789"]).raise_for_status()
                outputs[page] = answer.text
                links = re.findall(r'href="(/(?:incidents|plays|suites)/[^"#?]+)"', answer.text)
                paths += [link for link in dict.fromkeys(links) if link not in paths][
                    : 120 - len(paths)
                ]
            daemon.stop()
            outputs["log"] = daemon.output
        command("validate")
        command("run", "--verbose", "--junit", "junit.xml", "--html", "report.html")
        command("run", "--json")
        command("status", "--json")
        command("show", "echoing/all/plain")
        command("replay", "failing/all/plain")
        command("test-alert")
        sent = "".join(f"{seen.path}{dict(seen.headers)}{seen.body}" for seen in server.requests)
        told = [seen.body for seen in server.requests if seen.path.startswith("/told")]

    outputs |= {name: (tmp_path / name).read_text() for name in ("junit.xml", "report.html")}
    outputs["alerts and check-ins"] = repr(told).replace(planted["dsn"], "its own key")
    outputs["store"] = "\n".join(everything_in(tmp_path / "botcanary.db"))
    assert len(set(re.findall(rf"{MARK}\w+", sent))) >= 20
    assert any(page.startswith("/plays/") for page in outputs)
    assert "[secret]" in outputs["store"]
    assert {
        name: leaks
        for name, text in outputs.items()
        if (leaks := set(re.findall(rf"{MARK}\w*", text)))
    } == {}
