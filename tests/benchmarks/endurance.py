"""Half a million plays in one daemon: `python -m tests.benchmarks.endurance`.

500 three-turn cases run every second against an instant bot, as fast as the daemon can. One suite
is judged, and another is renamed every 10 s, which reloads. Retention is set to 50,000
transcripts and 5,000 runs, so that it has work to do.
"""

import argparse
import time
from itertools import count
from pathlib import Path

from tests.benchmarks.conversations import make_cases, suite_lines
from tests.benchmarks.fleet import fleet, mebibytes, quietly, total
from tests.support.llm import scripted_llm

RETENTION = "retention: {max_transcripts: 50000, max_runs: 5000}\n"
RELOAD_SECONDS = 10
STAGES = 10


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plays", type=int, default=500_000)
    goal = parser.parse_args(arguments).plays
    with fleet() as installation, scripted_llm() as llm:
        judge = llm.config("cache_for: 5s, budget: {calls: 10000000, tokens: 1000000000}")
        installation.write(500, "1s", RETENTION + judge)
        suites = installation.folder / "suites"
        few = "\n".join(["schedule: 1s", *suite_lines(make_cases(10))])
        (suites / "judged.yaml").write_text(
            f"conditions: [{{judge: It is polite.}}]\n{few}", "utf-8"
        )
        print("| Plays | Reloads | Judge calls | Memory MiB | Open files | Series | Store MiB |")
        print("|---" * 7 + "|")
        with quietly(installation.serve()) as daemon:
            stage = 1
            for reloads in count(1):
                (suites / "renamed.yaml").write_text(f"name: r{reloads}\n{few}", "utf-8")
                time.sleep(RELOAD_SECONDS)
                llm.requests.clear()
                metrics = daemon.get("/metrics").text
                plays = total(metrics, "case_results_total")
                if plays >= goal * stage / STAGES:
                    files = len(list(Path(f"/proc/{daemon.popen.pid}/fd").iterdir()))
                    series = metrics.count("\nbotcanary_")
                    print(
                        f"| {plays:,.0f} | {reloads} | {total(metrics, 'llm_calls_total'):,.0f} "
                        f"| {mebibytes(daemon):.0f} | {files} | {series:,} "
                        f"| {installation.store_mebibytes:.0f} |",
                        flush=True,
                    )
                    stage += 1
                if plays >= goal:
                    assert total(metrics, "suite_failures_total") == 0
                    return


if __name__ == "__main__":
    main()
