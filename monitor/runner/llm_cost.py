"""What a case can cost in LLM calls."""

from collections.abc import Sequence

from monitor.conditions.registry import Check
from monitor.runner.script import Script


def most_llm_calls(script: Script) -> int:
    """In one play, if nothing is cached, no call is retried and each goal takes all its turns."""
    calls = 0
    for turn in script.case.turns:
        if turn.user.goal:
            # The suite's conditions are settled first, and then those of the goal.
            calls += turn.user.max_turns * (1 + _calls(script.always) + _calls(turn.conditions))
        else:
            calls += bool(turn.user.generate) + _calls([*turn.conditions, *script.always])
    return calls


def _calls(checks: Sequence[Check]) -> int:
    """One to the judge and one to the embeddings, for any number of conditions."""
    return len({leaf.llm_role for check in checks for leaf in check.consulted} - {None})
