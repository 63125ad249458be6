"""How commands grow with their input: `python -m tests.benchmarks.commands`.

Seconds for the whole process, for installations of three-turn cases in suites of 25, each played
once. `import` reads as many three-turn conversations from one JSONL file.
"""

import argparse
import json
import signal
import time

from tests.benchmarks.conversations import BOTCANARY, make_cases, measure
from tests.benchmarks.fleet import CASES_A_SUITE, fleet, quietly
from tests.support.processes import run

# One suite file holds at most 16 MiB.
MOST_IMPORTED = 5000


def write_transcripts(path, count):
    with path.open("w") as file:
        for case in make_cases(count):
            pairs = (("user", "user"), ("assistant", "contains"))
            said = [{"role": r, "content": turn[key]} for turn in case["turns"] for r, key in pairs]
            print(json.dumps({"messages": said}), file=file)


def timings(installation, cases):
    folder = installation.folder

    def seconds(*arguments):
        return measure([BOTCANARY, *arguments], folder).wall

    installation.write(cases, "1d")
    run(BOTCANARY, "serve", "--once", cwd=folder)
    first = f"s00000/{next(make_cases(cases))['name']}"
    found = {}
    for command in (["validate"], ["status"], ["show", first]):
        found[command[0]] = min(seconds(*command) for _ in range(3))
    if cases <= MOST_IMPORTED:
        write_transcripts(folder / "said.jsonl", cases)
        found["import"] = min(seconds("import", "said.jsonl", "-o", f"{n}.yaml") for n in range(3))
    started = time.perf_counter()
    with quietly(installation.serve()) as daemon:
        found["restart"] = time.perf_counter() - started
        time.sleep(2)
        started = time.perf_counter()
        daemon.popen.send_signal(signal.SIGHUP)
        daemon.wait_until(lambda: "reloaded" in daemon.output, timeout=600)
        found["reload"] = time.perf_counter() - started
    found["bytes a play"] = installation.store_mebibytes * 2**20 / cases
    return found


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[500, 5000, 50_000])
    columns = "validate", "import", "status", "show", "restart", "reload"
    print(f"| Cases | Suites | {' | '.join(columns)} | Store, bytes a play |\n" + "|---" * 9 + "|")
    for cases in parser.parse_args(arguments).cases:
        with fleet() as installation:
            found = timings(installation, cases)
        cells = " | ".join(f"{found[name]:.2f}" if name in found else "-" for name in columns)
        suites, size = cases // CASES_A_SUITE, found["bytes a play"]
        print(f"| {cases:,} | {suites:,} | {cells} | {size:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
