"""What becomes of queued alerts and open incidents when the receivers are edited."""

import logging

from sqlalchemy import Connection

from monitor.records.text import count
from monitor.runner.variables import new_id
from monitor.store import incidents, outbox, receivers
from monitor.watch.plan import Plan

log = logging.getLogger(__name__)


def follow_receivers(db: Connection, plan: Plan, now: float) -> None:
    before = receivers.addresses(db)
    # `accept` or `mark` may have queued something from files that no daemon has loaded.
    before |= dict.fromkeys(outbox.backlog(db).keys() - before.keys() - plan.addresses.keys(), "")
    if before == plan.addresses:
        return
    kept = _new_names(before, plan.addresses)
    removed = {name: f"{name} (removed {new_id()})" for name in before if name not in kept}
    for name in removed:
        if lost := outbox.give_up_all(db, name, now, "the receiver was removed"):
            log.error("gave up %s for %s, which was removed", count(lost, "notification"), name)
    outbox.rename(db, removed | {old: new for old, new in kept.items() if old != new})
    is_anybody_new = len(kept) < len(plan.addresses)
    for incident in incidents.open_ones(db):
        audience = incidents.audience(db, incident.id)
        audience.told = sorted(kept[name] for name in audience.told if name in kept)
        audience.withheld |= is_anybody_new
        incidents.set_audience(db, incident.id, audience)
    receivers.replace(db, plan.addresses)


def _new_names(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    """By old name. The address counts first, since default names shift when one is taken out."""
    kept: dict[str, str] = {}
    for same_name, same_address in ((True, True), (False, True), (True, False)):
        for old in before:
            for new in after:
                is_free = old not in kept and new not in kept.values()
                if is_free and (old == new, before[old] == after[new]) == (same_name, same_address):
                    kept[old] = new
    return kept
