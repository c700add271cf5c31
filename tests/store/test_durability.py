"""Each operation is atomic under process crashes, cancellation, disk errors and locks."""

import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from posbasket import PosbasketError, Shop
from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.store import UnavailableShop, backups
from posbasket.store.database import connection
from tests.store import crash_injection
from tests.store.crash_injection import JOBS, PROCESS_CONTEXT, make_sales
from tests.store.factories import get_visible_state, import_sales, make_sales_file

KILL_POINT_COUNT = 12
requires_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's limits and permissions")


@pytest.fixture
def populated_shop(shop):
    import_sales(shop, *make_sales(0, 300))
    shop.backups.create_backup()
    import_sales(shop, *make_sales(250, 400, extra="Butter"))
    return shop


def read_state(path):
    with Shop.open(path, create=False) as shop:
        assert shop.file.connection.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return get_visible_state(shop), [(record.id, record.undone) for record in shop.imports.list_imports()]


def copy_shop(shop, directory):
    return shutil.copytree(shop.path.parent, directory) / shop.path.name


@pytest.mark.parametrize("job", JOBS)
def test_killing_the_process_at_any_step_is_atomic(populated_shop, tmp_path_factory, job):
    root = tmp_path_factory.mktemp("kills")
    step_count = crash_injection.run_job(completed_path := copy_shop(populated_shop, root / "completed"), job)
    before, after = read_state(populated_shop.path), read_state(completed_path)
    for kill_point in range(KILL_POINT_COUNT + 1):
        path = copy_shop(populated_shop, root / str(kill_point))
        process = PROCESS_CONTEXT.Process(
            target=crash_injection.run_job, args=(path, job, (step_count - 1) * kill_point // KILL_POINT_COUNT)
        )
        process.start()
        process.join()
        assert process.exitcode not in (0, 1)
        actual = read_state(path)
        assert actual in (before, after)
        for backup in backups.list_backups(backups.get_backup_directory(path)):
            backups.validate_backup(backup.path)
        if actual != after:
            crash_injection.run_job(path, job)
            assert read_state(path) == after


def make_cancelling_progress(cancel_at_stage):
    """Return a `Progress` that cancels itself at report number `cancel_at_stage`, counting from 1."""
    stages = []

    def on_report(stage, _fraction):
        stages.append(stage)
        if len(stages) >= cancel_at_stage:
            progress.cancel()

    progress = Progress(on_report)
    return progress


def test_cancelling_an_import_at_any_stage_changes_nothing(populated_shop):
    before = read_state(populated_shop.path)
    for cancel_at_stage in range(1, 100):
        progress = make_cancelling_progress(cancel_at_stage)
        try:
            populated_shop.imports.import_parsed_files(
                ["a.csv"],
                [make_sales_file(*make_sales(300, 500)), make_sales_file(*make_sales(500, 600))],
                progress=progress,
            )
        except Cancelled:
            assert read_state(populated_shop.path) == before
            assert get_visible_state(populated_shop) == before[0]
        else:
            break
    assert (cancel_at_stage > 3, populated_shop.get_status().receipts) == (True, 600)


def test_one_missing_file_aborts_the_whole_import(shop, tmp_path):
    valid_path = tmp_path / "good.csv"
    valid_path.write_text("Receipt,Date,Item\n1,2026-03-02 09:00,Tea\n1,2026-03-02 09:00,Bun\n")
    with pytest.raises(PosbasketError, match=r"gone\.csv"):
        shop.import_files([valid_path, tmp_path / "gone.csv"])
    assert (shop.get_status().receipts, shop.imports.list_imports()) == (0, [])


def test_full_disk_at_any_page_raises_and_loses_no_data(populated_shop):
    before, db, error_messages = read_state(populated_shop.path), populated_shop.file.connection.db, []
    for page_limit in range(db.execute("PRAGMA page_count").fetchone()[0], 1000):
        db.execute(f"PRAGMA max_page_count = {page_limit}")
        try:
            JOBS["import"](populated_shop)
            break
        except UnavailableShop as error:
            error_messages.append(str(error))
            assert get_visible_state(populated_shop) == before[0]
    assert len(error_messages) > 3
    assert all("is full" in message for message in error_messages)
    assert populated_shop.get_status().receipts == 700


@contextmanager
def limit_file_size(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@requires_unix
@pytest.mark.parametrize("job", ["import", "undo", "backup", "restore"])
@pytest.mark.parametrize("size_fraction", [0, 0.3, 0.6])
def test_failed_write_changes_nothing(populated_shop, job, size_fraction):
    before, existing_backups = read_state(populated_shop.path), populated_shop.backups.list_backups()
    with (
        pytest.raises(UnavailableShop, match="full"),
        limit_file_size(int(populated_shop.path.stat().st_size * size_fraction)),
    ):
        JOBS[job](populated_shop)
    assert read_state(populated_shop.path) == before
    assert list(backups.get_backup_directory(populated_shop.path).iterdir()) == [existing_backups[0].path]


@contextmanager
def make_read_only_copy(shop, file_mode):
    """Yield a copy in a read-only directory. Root ignores permissions, so under root the block runs as `nobody`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(shutil.copy(shop.path, directory))
        path.chmod(file_mode)
        path.parent.chmod(0o555)
        user_id = os.geteuid()
        os.seteuid(user_id or 65534)
        try:
            yield path
        finally:
            os.seteuid(user_id)


@requires_unix
@pytest.mark.parametrize("file_mode", [0o444, 0o666])
def test_read_only_directory_allows_reads_and_rejects_writes(populated_shop, file_mode):
    with populated_shop.file.connection.write_transaction() as db:
        db.execute("DELETE FROM cache")  # so that reading attempts to write the cache
    with Shop.open(shutil.copy(populated_shop.path, populated_shop.path.with_name("copy"))) as reference_shop:
        before = get_visible_state(reference_shop)
    with make_read_only_copy(populated_shop, file_mode) as path:
        with Shop.open(path) as shop:
            for job in ("import", "undo", "edit", "backup"):
                with pytest.raises(UnavailableShop, match=r"read-only|Permission denied"):
                    JOBS[job](shop)
            assert get_visible_state(shop) == before
        with pytest.raises(UnavailableShop, match="read-only"):
            Shop.open(path.with_name("new"))


@pytest.mark.parametrize("lock", ["BEGIN", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"])
@pytest.mark.parametrize("job", ["import", "undo", "edit", "restore"])
def test_locked_file_rejects_writes_until_the_lock_is_released(populated_shop, monkeypatch, lock, job):
    monkeypatch.setattr(connection, "LOCK_TIMEOUT_MS", 1)
    before = read_state(populated_shop.path)
    with Shop.open(populated_shop.path) as shop:
        with closing(sqlite3.connect(shop.path, isolation_level=None)) as other:
            other.execute(lock)
            other.execute("SELECT * FROM imports").fetchall()
            with pytest.raises(UnavailableShop, match="in use"):
                JOBS[job](shop)
        assert get_visible_state(shop) == before[0]
        JOBS[job](shop)
        assert get_visible_state(shop) != before[0]


def test_open_shop_sees_changes_from_another_connection(populated_shop):
    with Shop.open(populated_shop.path) as other:
        for job in JOBS.values():
            get_visible_state(populated_shop)
            job(other)
            assert get_visible_state(populated_shop) == get_visible_state(other)


def test_concurrent_creation_and_imports_count_each_receipt_once(shop, tmp_path):
    path, barrier = tmp_path / "shared", PROCESS_CONTEXT.Barrier(2)
    processes = [
        PROCESS_CONTEXT.Process(target=crash_injection.import_after_barrier, args=(path, barrier, start, start + 300))
        for start in (0, 125)
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    import_sales(shop, *make_sales(0, 475))
    assert read_state(path)[0] == get_visible_state(shop)


@pytest.mark.parametrize(
    "corruption_sql",
    [
        "DELETE FROM cache",
        "DELETE FROM day_packs",
        "DELETE FROM day_packs WHERE day = (SELECT min(day) FROM day_packs)",
        "UPDATE day_packs SET pack = substr(pack, 1, 40)",
        "UPDATE cache SET value = substr(value, 1, 30)",
    ],
)
@pytest.mark.parametrize("job", ["import", "undo", "backup"])
def test_missing_or_corrupt_caches_are_rebuilt(populated_shop, tmp_path_factory, corruption_sql, job):
    get_visible_state(populated_shop)
    intact_path, corrupted_path = (
        copy_shop(populated_shop, tmp_path_factory.mktemp("copy") / "shop") for _ in range(2)
    )
    with closing(sqlite3.connect(corrupted_path)) as db, db:
        db.execute(corruption_sql)
    for path in (intact_path, corrupted_path):
        crash_injection.run_job(path, job)
    assert read_state(corrupted_path) == read_state(intact_path)
