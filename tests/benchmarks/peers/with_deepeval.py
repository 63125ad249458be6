"""DeepEval sends nothing itself, so aiohttp does. Its metrics are called without `evaluate`."""

import asyncio
import json
import os
from pathlib import Path

import aiohttp
from deepeval.metrics import BaseMetric, ExactMatchMetric, PatternMatchMetric
from deepeval.test_case import LLMTestCase


class Contains(BaseMetric):
    """DeepEval has none, and a pattern for each text would slow it down."""

    def measure(self, test_case):
        return float(test_case.expected_output in test_case.actual_output)


def check(turn, answer):
    said = LLMTestCase(
        input=turn["user"], actual_output=answer["reply"], expected_output=turn["contains"]
    )
    assert Contains().measure(said)
    assert PatternMatchMetric(f".*{turn['matches']}.*").measure(said, _show_indicator=False)
    state = answer["tool_calls"][0]["arguments"] if turn["tool"] else answer["slots"]
    reached = LLMTestCase(
        input=turn["user"], actual_output=state[turn["field"]], expected_output=turn["value"]
    )
    assert ExactMatchMetric().measure(reached, _show_indicator=False)


async def work(session, cases):
    for case in cases:
        for turn in case["turns"]:
            body = {"session_id": case["name"], "message": turn["user"]}
            async with session.post(os.environ["BOT_URL"], json=body) as response:
                check(turn, await response.json())


async def main():
    cases = iter(json.loads(Path("cases.json").read_bytes()))
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session, cases) for _ in range(int(os.environ["AT_ONCE"]))))


if __name__ == "__main__":
    asyncio.run(main())
