"""Nothing grows with the number of plays."""

import gc
import os
from typing import NamedTuple

import pytest
from sqlalchemy import func, select

from monitor.daemon import metrics
from monitor.store import counters, retention, tables
from tests.support.llm import scripted_llm
from tests.support.watching import suite

CASES, INTERVAL, RUNS_A_STAGE, STAGES = 25, 3600, 20, 10
KEPT = "retention: {passes: 3h, failures: 6h, history: 12h}\n"


class Footprint(NamedTuple):
    objects: int
    descriptors: int
    series: int
    rows: int
    pages: int


def stored(db):
    sizes = (select(func.count()).select_from(each) for each in tables.metadata.tables.values())
    return sum(map(db.scalar, sizes)), db.exec_driver_sql("PRAGMA page_count").scalar()


async def footprint(world):
    watch = world.watch
    await watch.store.write(retention.protect_evidence)
    while await watch.store.write(retention.prune, watch.plan.settings.retention, world.now):
        pass
    text = metrics.render(watch.plan, world.overview, metrics.ProcessState(True, True, 0))
    gc.collect()
    descriptors = len(os.listdir("/dev/fd"))  # noqa: PTH208
    series = text.count(b"\nbotcanary_")
    return Footprint(len(gc.get_objects()), descriptors, series, *world.read(stored))


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_objects_descriptors_series_and_history_level_off_over_5000_judged_plays(world):
    cases = suite(*(f"c{n}" for n in range(CASES)), schedule=f"{INTERVAL}s")
    with scripted_llm() as llm:
        config = llm.config("cache_for: 1h, budget: {calls: 100000}") + KEPT
        world.write(config, s=cases.replace("contains: fine", "judge: It says fine."))
        world.bot.server.handler = lambda seen: {"reply": f"fine {world.now} {seen.json}"}
        stages = []
        async with world.started():
            for _ in range(STAGES):
                await world.reload()
                await world.run(RUNS_A_STAGE * INTERVAL)
                llm.requests.clear()
                world.bot.server.requests.clear()
                stages.append(await footprint(world))
            judged = world.overview.totals[counters.LLM_CALLS, "judge", "ok"].value
    print(*stages, sep="\n")
    warm, last = stages[2], stages[-1]
    assert judged >= 5000
    assert last.objects < warm.objects + 2000  # one for each play would be 3,500
    assert last.descriptors <= warm.descriptors + 8  # connections come and go
    assert last.series == warm.series
    assert last.rows <= warm.rows + 5  # the counters of one day more or less
    assert last.pages <= 1.2 * warm.pages
