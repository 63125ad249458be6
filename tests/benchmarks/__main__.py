"""Runs the benchmarks that are named, or all of them: `make benchmark ARGS="scale pages"`."""

import subprocess
import sys

ALL = "peers", "streaming", "scale", "commands", "pages", "endurance", "detection"

for name in sys.argv[1:] or ALL:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
