import sys

from tests.benchmarks.conversations import main

main(["--peers", *sys.argv[1:]])
