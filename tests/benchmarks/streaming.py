"""What a streamed reply costs: `python -m tests.benchmarks.streaming`.

CPU time of one whole play, for every protocol that streams. The bot writes each chunk of four
characters by itself, on loopback, and its own time is taken off. The least of three plays counts.
"""

import argparse
import asyncio
import tempfile
import threading
import time
from pathlib import Path

import pytest
import uvloop
from aiohttp import web

from tests.bots.fakes import KINDS, fake_bot
from tests.bots.playing import play, texts


def trickling(handler):
    async def handle(seen):
        whole = await handler(seen)
        if type(whole) is not web.Response or not whole.body:
            return whole
        response = web.StreamResponse(headers={"content-type": whole.content_type})
        await response.prepare(seen.request)
        for line in whole.body.splitlines(keepends=True):
            await response.write(line)
            await asyncio.sleep(0)
        return response

    return handle


def seconds(kind, chunks, folder):
    text = "".join(f"{number % 1000:03} " for number in range(chunks))
    threads = set()

    async def answer(*_):
        threads.add(threading.get_ident())
        return text

    def ours():
        theirs = sum(time.clock_gettime(time.pthread_getcpuclockid(each)) for each in threads)
        return time.process_time() - theirs

    def once():
        started = ours()
        [played] = uvloop.run(play(folder, config, ["hi"]))
        assert texts(played) == [text], played.detail
        return ours() - started

    with pytest.MonkeyPatch.context() as patch, fake_bot(kind, patch, "5m") as (bots, config):
        handler = KINDS[kind].handler
        bots.answer = answer
        setattr(bots, handler, trickling(getattr(bots, handler)))
        once()  # imports the protocol
        return min(once() for _ in range(3))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, nargs="+", default=[500, 2000, 8000, 32_000])
    sizes = parser.parse_args(arguments).chunks
    print("| Protocol | " + " | ".join(f"{size:,} chunks" for size in sizes) + " |")
    print("|---" * (len(sizes) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in (name for name, kind in KINDS.items() if kind.streams):
            taken = {size: seconds(kind, size, Path(folder)) for size in sizes}
            cells = (
                f"{s * 1e3:,.0f} ms, {s / size * 1e6:.0f} µs each" for size, s in taken.items()
            )
            print(f"| {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
