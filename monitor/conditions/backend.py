"""The condition that asks a back end whether it really happened."""

import asyncio
from collections.abc import Sequence
from typing import Self

from pydantic import Field

from monitor.conditions.base import Consulted, Finding, Scene
from monitor.config.matchers import PathMatchers
from monitor.config.patterns import patiently
from monitor.config.values import Duration
from monitor.net.backends import BackendRequest
from monitor.records.outcomes import PlayError, Reason

# These speak of the thing that was asked for. Any other status speaks of the back end or of us.
_ANSWERS = (range(200, 300), (404, 410))


class BackendSays(BackendRequest, Consulted):
    """A back end confirms it. It is asked again until it does, or the time is up."""

    response: PathMatchers | None = Field(None, description="JSONPaths, each with a matcher.")
    within: Duration = Field(5, le=600, description="How long to keep asking.")
    every: Duration = Field(0.5, ge=0.05, description="The pause between two requests.")

    @classmethod
    async def consult(cls, conditions: Sequence[Self], scene: Scene) -> list[Finding]:
        return await asyncio.gather(*(condition._poll(scene) for condition in conditions))

    async def _poll(self, scene: Scene) -> Finding:
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.within
        while True:
            try:
                finding = await self._ask(scene)
            except PlayError as error:
                if error.reason in (Reason.TEMPLATE, Reason.SLOW_PATTERN):
                    return Finding.undecided(error)
                finding = Finding(None, f"`{self.backend}`: {error.detail}", Reason.BACKEND)
            if finding.held or clock() >= deadline:
                return finding
            await asyncio.sleep(min(self.every, deadline - clock()))

    async def _ask(self, scene: Scene) -> Finding:
        response = await scene.backends[self.backend].send(self, scene.variables)
        if not self.expects(response.status):
            if not any(response.status in answers for answers in _ANSWERS):
                response.raise_for_status()
            return Finding(False, f"HTTP {response.status}")
        if (matchers := self.response) is None:
            return Finding(True, f"HTTP {response.status}")
        body = response.json()
        return await patiently(
            lambda: Finding(matchers.test(body, scene.variables), matchers.describe(body)),
            len(response.body),
        )
