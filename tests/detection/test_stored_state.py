"""Users' databases hold this state, so no field may be renamed or retyped without a migration.

`state-1.json` was written by the first release. Never rewrite it; add another file beside it.
"""

from pathlib import Path

import orjson
import pytest
from pydantic import TypeAdapter

from monitor.detection.state import BotState, SuiteState
from tests.benchmarks.detection.world import DAY, World, suite_of
from tests.detection.scenes import kinds

STATES = TypeAdapter(tuple[BotState, SuiteState])
RELEASED = pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("state-*.json")), ids=lambda path: path.name
)


def only_keys_of(old, new):
    if isinstance(old, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old}
    return list(map(only_keys_of, old, new)) if isinstance(old, list) else new


@RELEASED
def test_nothing_is_lost_in_reading_it(path):
    stored = orjson.loads(path.read_bytes())
    read = orjson.loads(orjson.dumps(STATES.validate_json(path.read_bytes())))
    assert only_keys_of(stored, read) == stored


@RELEASED
def test_its_incidents_resolve_under_their_ids(path):
    bot, state = STATES.validate_json(path.read_bytes())
    ids = {incident.id for incident in bot.incidents}
    world = World(suite_of(len(state.cases)))
    world.bot_state, world.states["suite"] = bot, state
    world.now = world.due["suite"] = state.played_at
    world.run(DAY)
    assert kinds(world) == ["resolved"] * len(ids) != []
    assert {notice.incident.id for notice in world.notices} == ids
