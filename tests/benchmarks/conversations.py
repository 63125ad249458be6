"""`botcanary run` against a bare aiohttp script: `python -m tests.benchmarks.conversations`.

Both play the same three-turn conversations, with three checks a turn and 50 at once, against a
bot on loopback. Figures are medians for the whole process, start-up and reading included.
With --peers, promptfoo, botium-core and DeepEval are installed and play them too.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks import peers

HERE = Path(__file__).parent
BOTCANARY = Path(sys.executable).with_name("botcanary")
AT_ONCE = 50
# Conversations, and the bot's delay in seconds.
WORKLOADS = [(1, 0), (1000, 0), (200, 0.2)]
STREETS = ["Hauptstraße", "Lindenallee", "Am Markt", "Bergweg", "Schulgasse", "Uferpromenade"]
CITIES = ["Dresden", "Köln", "Bad Tölz", "Frankfurt am Main", "Lübeck", "Ulm", "Görlitz"]

CONFIG = """\
bots:
  support:
    type: http
    url: {url}/chat
    body: {{session_id: "{{{{ session_id }}}}", message: "{{{{ message }}}}"}}
    reply: {{text: $.reply, data: $.slots, tool_calls: $.tool_calls}}
    concurrency: {at_once}
suites: suite.yaml
"""


class Measured(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float
    p95_ms: float


def make_cases(count):
    """Each has its own customer and address, in every message and in two checks of every turn."""
    chance = random.Random(1)
    for number in chance.sample(range(100_000, 1_000_000), count):
        customer, zip_code = f"C-{number}", f"{chance.randrange(1000, 100_000):05}"
        street = f"{chance.choice(STREETS)} {chance.randrange(1, 400)}"
        address = f"{street}, {zip_code} {chance.choice(CITIES)}"
        turns = [
            (
                f"I am customer {customer} and I have moved",
                customer,
                r"T-\d{6}",
                "customer",
                customer,
            ),
            (address, street, r"\b\d{5} \w+", "zip", zip_code),
            (f"Yes, move {customer} there", f"AC-{number}", r"AC-\d{6}", "zip", zip_code),
        ]
        keys = "user", "contains", "matches", "field", "value"
        yield {
            "name": f"move-{number}",
            "turns": [dict(zip(keys, turn, strict=True), tool=turn is turns[-1]) for turn in turns],
        }


def suite_lines(cases):
    yield "cases:"
    for case in cases:
        yield f"  - name: {case['name']}\n    turns:"
        for turn in case["turns"]:
            state = f"{{{turn['field']}: {turn['value']}}}"
            check = (
                f"tool: {{name: update_address, args: {state}}}"
                if turn["tool"]
                else f"data: {state}"
            )
            yield f"      - user: {turn['user']}\n        conditions:"
            yield f"          - contains: {turn['contains']}"
            yield f"          - matches: '{turn['matches']}'"
            yield f"          - {check}"


def write_workload(folder, url, count):
    cases = list(make_cases(count))
    (folder / "cases.json").write_text(json.dumps(cases))
    (folder / "suite.yaml").write_text("\n".join(suite_lines(cases)), "utf-8")
    (folder / "monitor.yaml").write_text(CONFIG.format(url=url, at_once=AT_ONCE))


def measure(command, folder):
    # With compiled modules, as an installed package has them.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    started = time.perf_counter()
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **piped) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
    assert status == 0, f"{command} failed:\n{output[-2000:]}"
    p95 = re.search(r"([\d.]+)(m?s) \(p95\)", output)
    return Measured(
        wall,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        float(p95[1]) * (1 if p95[2] == "ms" else 1000) if p95 else 0,
    )


def play(command, folder, url, count, delay):
    bot = build_opener(ProxyHandler({}))
    bot.open(f"{url}/start?delay={delay}", b"").close()
    measured = measure(command, folder)
    with bot.open(f"{url}/tally") as response:
        tally = json.load(response)
    assert tally == {"completed": count}, f"the bot saw {tally}"
    return measured


def medians(samples):
    return Measured(*map(median, zip(*samples, strict=True)))


def report(folder, url, repeats, others):
    commands = {
        "floor": [
            sys.executable,
            HERE / "conversations_floor.py",
            f"{url}/chat",
            "cases.json",
            str(AT_ONCE),
        ],
        "botcanary": [BOTCANARY, "run"],
        **others,
    }
    write_workload(folder, url, 1)
    for command in commands.values():
        play(command, folder, url, 1, 0)  # compiles the modules
    print("| Workload | Program | Wall s | x floor | CPU s | x floor | Peak MiB | p95 ms |")
    print("|---" * 8 + "|")
    for count, delay in WORKLOADS:
        write_workload(folder, url, count)
        # In turns, so that a busy spell of the machine falls on all.
        rounds = [
            [play(command, folder, url, count, delay) for command in commands.values()]
            for _ in range(repeats)
        ]
        results = [medians(samples) for samples in zip(*rounds, strict=True)]
        floor = results[0]
        for name, got in zip(commands, results, strict=True):
            print(
                f"| {count:,} at {delay * 1000:.0f} ms | {name} "
                f"| {got.wall:.2f} | {got.wall / floor.wall:.2f} "
                f"| {got.cpu:.2f} | {got.cpu / floor.cpu:.2f} "
                f"| {got.mebibytes:.0f} | {round(got.p95_ms) or '-'} |",
                flush=True,
            )
    shown = medians(measure([BOTCANARY, "--help"], folder) for _ in range(repeats))
    print(f"\n`botcanary --help`: {shown.wall * 1000:.0f} ms wall, {shown.cpu * 1000:.0f} ms CPU")


@contextmanager
def folder_and_bot():
    command = [sys.executable, HERE / "conversations_bot.py"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE) as bot,
    ):
        try:
            yield Path(folder), f"http://127.0.0.1:{int(bot.stdout.readline())}"
        finally:
            bot.terminate()


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args(arguments)
    if options.peers:
        peers.install()
    with folder_and_bot() as (folder, url):
        others = peers.commands(url, AT_ONCE) if options.peers else {}
        report(folder, url, options.repeats, others)


if __name__ == "__main__":
    main()
