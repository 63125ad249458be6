"""The least that any tool must do: read cases from JSON, send their turns and check inline."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path

import aiohttp


async def work(session, url, cases, latencies):
    for case in cases:
        for turn in case["turns"]:
            started = time.perf_counter()
            body = {"session_id": case["name"], "message": turn["user"]}
            async with session.post(url, json=body) as response:
                answer = await response.json()
            latencies.append(time.perf_counter() - started)
            assert turn["contains"] in answer["reply"]
            assert re.search(turn["matches"], answer["reply"])
            state = answer["tool_calls"][0]["arguments"] if turn["tool"] else answer["slots"]
            assert state[turn["field"]] == turn["value"]


async def main(url, file, at_once):
    cases, latencies = iter(json.loads(Path(file).read_bytes())), []
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session, url, cases, latencies) for _ in range(int(at_once))))
    print(f"{sorted(latencies)[(len(latencies) * 95 - 1) // 100] * 1000:.0f}ms (p95)")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
