"""A case's `setup` and `teardown` requests."""

from collections.abc import Mapping, Sequence

from monitor.net.backends import Backend
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.runner.cases import Step
from monitor.runner.variables import PlayVariables


async def set_up(
    steps: Sequence[Step], backends: Mapping[str, Backend], variables: PlayVariables
) -> None:
    for n, step in enumerate(steps, 1):
        try:
            await _send(step, backends, variables)
        except PlayError as error:
            detail = f"setup request {n} to `{step.backend}`: {error.detail}"
            raise PlayError(Reason.SETUP, detail, error.quote) from None


async def tear_down(
    steps: Sequence[Step], backends: Mapping[str, Backend], variables: PlayVariables
) -> str | None:
    """Sends every request that can be filled in. Returns what went wrong, if anything."""
    failures = []
    for n, step in enumerate(steps, 1):
        try:
            await _send(step, backends, variables)
        except PlayError as error:
            failures.append(f"teardown request {n} to `{step.backend}`: {error.detail}")
    return "; ".join(failures) or None


async def _send(step: Step, backends: Mapping[str, Backend], variables: PlayVariables) -> None:
    response = await backends[step.backend].send(step, variables.all)
    if not step.expects(response.status):
        response.raise_for_status()
        raise PlayError(Reason.HTTP_STATUS, f"HTTP {response.status} is not in `status`")
    if step.capture:
        is_json = any(not capture.matches for capture in step.capture.values())
        body = response.json() if is_json else None
        answer = Reply(response.text, raw=body, data=body if isinstance(body, dict) else {})
        if missing := await variables.capture(step.capture, answer):
            raise PlayError(Reason.REPLY_SHAPE, f"the response has no `{step.capture[missing[0]]}`")
