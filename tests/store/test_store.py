import asyncio
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, Play, Reply, ToolCall, TurnResult, Verdict
from monitor.records.runs import Run, RunKind
from monitor.store import counters, leases, runs
from monitor.store.errors import LeaseLostError, StoreError, StoreRefusedError
from monitor.store.schema import VERSION_TABLE
from monitor.store.store import Store
from monitor.store.tables import metadata
from tests.support.processes import free_port


def test_the_migrations_build_the_schema_that_the_code_uses(db):
    context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
    assert compare_metadata(context, metadata) == []


def test_a_store_from_a_newer_version_is_refused(store, storage):
    with store.writing() as db:
        db.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with closing(Store(storage)) as older, pytest.raises(StoreRefusedError, match="newer"):
        older.reading().__enter__()


async def test_replicas_that_start_together_migrate_once(postgres_url):
    stores = [Store(postgres_url) for _ in range(3)]
    totals = await asyncio.gather(*(s.write(counters.add, "n", "", "", 1, 0) for s in stores))
    assert sorted(totals) == [1, 2, 3]
    for each in stores:
        each.close()


def test_a_play_comes_back_whole_even_with_nul_and_odd_text(db):
    reply = Reply("a\x00b \U0001f600 '); --", data={"\x00": [1.5]}, tool_calls=[ToolCall("t", {})])
    turn = TurnResult([Exchange("hi", reply)], [Verdict("contains", None, "x", "y", Reason.JUDGE)])
    play = Play("p", "bot", "suite", "case", "s", 1.5, reason=Reason.JUDGE, turns=[turn])
    run = Run("r", "bot", "suite", RunKind.SCHEDULED, 1.0, 1.0, 2.0, {"case": Reason.JUDGE})
    runs.add(db, run, [play])
    assert (runs.get(db, "r"), runs.play(db, "p")) == (run, play)


async def test_a_due_time_is_recorded_once(store):
    await store.write(runs.add, Run("a", "bot", "suite", RunKind.SCHEDULED, 1.0, due_at=1.0))
    with pytest.raises(StoreError):
        await store.write(runs.add, Run("b", "bot", "suite", RunKind.SCHEDULED, 2.0, due_at=1.0))


def test_a_lease_has_one_holder_until_it_expires(db):
    assert leases.take(db, "suite", "first", 100)
    assert not leases.take(db, "suite", "second", 110)
    leases.renew(db, ["first"], 110)
    assert not leases.take(db, "suite", "second", 120)
    assert leases.take(db, "suite", "second", 126)
    with pytest.raises(LeaseLostError):
        leases.release_or_abort(db, "first")
    leases.release_or_abort(db, "second")


def test_a_lease_from_before_the_clock_was_set_back_does_not_block(db):
    leases.take(db, "suite", "first", 5000)
    assert leases.take(db, "suite", "second", 100)


async def test_a_failed_transaction_leaves_nothing(store):
    def half(db):
        counters.add(db, "n", "", "", 1, 0)
        raise LeaseLostError

    with pytest.raises(LeaseLostError):
        await store.write(half)
    assert await store.read(counters.everything) == {}


def test_a_second_daemon_on_one_file_is_refused_until_the_first_ends(tmp_path):
    first, second = Store(str(tmp_path / "a.db")), Store(str(tmp_path / "a.db"))
    first.lock_for_daemon()
    with pytest.raises(StoreRefusedError, match="another botcanary daemon"):
        second.lock_for_daemon()
    first.close()
    second.lock_for_daemon()
    second.close()


async def test_the_file_is_for_its_owner_alone(tmp_path):
    with closing(Store(str(tmp_path / "new folder?" / "a.db"))) as store:
        await store.read(counters.everything)
        assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


async def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes " * 100)
    with closing(Store(str(path))) as store, pytest.raises(StoreRefusedError, match="notes"):
        await store.read(counters.everything)
    assert path.read_text() == "my notes " * 100


async def test_an_unreachable_server_is_reported_without_its_password():
    with closing(Store(f"postgresql://me:hunter2-pw@127.0.0.1:{free_port()}/x")) as store:
        with pytest.raises(StoreError) as raised:
            await store.write(counters.add, "n", "", "", 1, 0)
        assert store.trouble == str(raised.value)
    assert "refused" in store.trouble
    assert "hunter2" not in store.trouble


@pytest.mark.parametrize("name", ["folder", "notes.txt/a.db"])
def test_a_daemon_does_not_start_on_a_path_that_it_cannot_write(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "notes.txt").touch()
    with (
        closing(Store(str(tmp_path / name))) as store,
        pytest.raises(StoreRefusedError, match="cannot be written"),
    ):
        store.lock_for_daemon()


async def test_a_file_that_is_gone_is_trouble_until_it_is_back(tmp_path):
    with closing(Store(str(tmp_path / "a.db"))) as store:
        await store.write(counters.add, "n", "", "", 1, 0)
        store.path.rename(tmp_path / "moved")
        for cause in ("No such file", "was replaced"):
            with pytest.raises(StoreError, match=cause):
                await store.write(counters.add, "n", "", "", 1, 0)
            store.path.touch()
        (tmp_path / "moved").replace(store.path)
        assert await store.write(counters.add, "n", "", "", 1, 0) == 2


async def test_a_server_that_comes_back_empty_is_migrated_again(postgres_url):
    with closing(Store(postgres_url)) as store:
        with store.writing() as db:
            db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        with pytest.raises(StoreError):
            await store.write(counters.add, "n", "", "", 1, 0)
        assert await store.write(counters.add, "n", "", "", 1, 0) == 1


def test_a_starting_daemon_leaves_the_leases_of_guests(db):
    leases.take(db, "dead", "token", 100)
    leases.take(db, "calibrating", f"{leases.GUEST}token", 100)
    leases.release_all(db)
    assert [leases.is_held(db, name, 100) for name in ("dead", "calibrating")] == [False, True]
