"""Opening shop files of every released format, and of a simulated future format."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from datetime import date, time
from decimal import Decimal
from pathlib import Path

import pytest
from sqlite_utils import Database, Migrations

from posbasket import PosbasketError, Shop
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.shop.backups import list_shop_backups, restore_shop
from posbasket.store import NewerShop
from posbasket.store.database import connection, schema
from posbasket.store.documents import DocumentStore
from tests.store.factories import get_basket_products, get_receipt_counts, get_visible_state, import_sales
from tests.store.formats.sample import SECOND_EXPORT

SAMPLE_DIRECTORY = Path(__file__).parent / "formats"
with closing(Database(memory=True)) as empty_database:
    RELEASED_MIGRATIONS = schema.MIGRATIONS.pending(empty_database)
VERSIONS = range(1, len(RELEASED_MIGRATIONS) + 1)


def copy_sample(version, tmp_path):
    return shutil.copyfile(SAMPLE_DIRECTORY / f"{version}.posbasket", tmp_path / "old.posbasket")


def execute_sql(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("version", "migration_name"), list(enumerate((migration.name for migration in RELEASED_MIGRATIONS), 1))
)
def test_each_migration_has_a_test_and_a_sample(version, migration_name, tmp_path):
    assert len(RELEASED_MIGRATIONS) == schema.FORMAT_VERSION
    assert f"test_migration_{migration_name}" in globals()
    assert execute_sql(copy_sample(version, tmp_path), "PRAGMA user_version") == [(version,)]


def test_migration_line_times_and_answers(tmp_path):
    path = copy_sample(1, tmp_path)
    before = execute_sql(path, "SELECT * FROM lines")
    Shop.open(path).close()
    assert execute_sql(path, "SELECT * FROM lines") == [(*line, 0) for line in before]
    assert set(execute_sql(path, "SELECT digest, format_version, answers FROM files")) == {(None, 1, "{}")}


def test_migration_sales_and_products(tmp_path):
    with Shop.open(tmp_path / "new") as shop:
        assert (shop.get_status().receipts, shop.products.list_products(), shop.imports.list_imports()) == (0, [], [])


@pytest.mark.parametrize("version", VERSIONS)
def test_upgraded_file_has_the_schema_of_a_new_file(version, shop, tmp_path):
    """This fails if a released migration is edited."""
    Shop.open(path := copy_sample(version, tmp_path)).close()
    schema_query = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert execute_sql(path, schema_query) == execute_sql(shop.path, schema_query)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_sample_retains_its_sales_edits_and_imports(version, tmp_path):
    with Shop.open(copy_sample(version, tmp_path)) as shop:
        assert get_basket_products(shop) == [["Latte", "Scone"], ["Soup"], ["Latte"], ["Scone", "Tea"]]
        assert (shop.get_status().receipts, shop.get_status().net_sales) == (4, Decimal("17.10"))
        assert (shop.settings.shop_name, shop.settings.day_ends_at) == ("The Made-Up Café", time(3))
        assert {product.name: product.cost for product in shop.get_sales().products}["Scone"] == Decimal("0.80")
        assert DocumentStore(shop.file, "note").read_all() == {"first": "{}"}
        assert [record.undone for record in shop.imports.list_imports()] == [True, False, False]
        assert shop.imports.get_skipped_rows(1)[0].rows == [9]
        assert get_receipt_counts(import_sales(shop, *SECOND_EXPORT)) == (0, 0, 4)
        for import_id in (4, 2):
            shop.imports.undo_import(import_id)
        assert get_basket_products(shop) == [["Latte", "Scone"], ["Tea"], ["Latte"]]


def test_released_format_1_file_opens_with_all_its_data(data, tmp_path):
    """Its cached ideas and verdicts use former field names, so they must be recomputed rather than parsed."""
    path = tmp_path / "released.posbasket"
    path.write_bytes(gzip.decompress((data / "released/format-1.posbasket.gz").read_bytes()))
    with Shop.open(path, create=False) as shop:
        status = shop.get_status()
        assert (status.receipts, status.baskets, status.products) == (4084, 3914, 212)
        assert (status.net_sales, shop.settings.currency) == (Decimal("33758.50"), "GBP")
        assert [get_receipt_counts(record) for record in shop.imports.list_imports()] == [(0, 12, 4072), (4084, 0, 0)]

        products = {row.name: row for row in shop.products.list_products()}
        assert products["Apple crumble"].hidden
        assert products["Americano"].cost == Decimal("0.55")
        assert products["Bacon Bap"].category == "Breakfast"
        assert products["Milk coffee"].merged == ("Cappuccino 10oz", "Latte 10oz")

        (verdict,) = shop.trials.list_verdicts()
        assert (verdict.trial.offer.products, verdict.trial.first_day) == (
            ("Bacon Bap", "Americano"),
            date(2026, 5, 25),
        )
        assert shop.ideas.count_dismissed() == 1
        assert {"Milk coffee", "brownie cake"} not in [set(idea.products) for idea in shop.get_ideas()]
        shop.trials.remove_trial(verdict.trial.id)  # a running trial hides the custom idea for its products
        custom_idea = shop.get_ideas()[0]
        assert (custom_idea.is_own, custom_idea.deal.discount) == (True, Decimal("0.40"))
        assert shop.suggest(["Bacon Bap"])

        summary = shop.import_files([data / "tills/loyverse/receipts-by-item-2023-08-01-2026-05-20.csv"])
        assert get_receipt_counts(summary) == (0, 0, 4084)
        assert shop.get_status() == status
        assert [backup.occasion for backup in shop.backups.list_backups()] == ["before-upgrade"]
        shop.imports.undo_import(summary.id)
        assert shop.get_status() == status


def test_manual_query_returns_daily_net_sales(tmp_path):
    query = (
        (RESOURCES_DIRECTORY / "manual/developer/shop-file.md")
        .read_text(encoding="utf-8")
        .split("```sql")[1]
        .split("```")[0]
    )
    assert execute_sql(copy_sample(VERSIONS[-1], tmp_path), query) == [("2026-03-02", 11.6), ("2026-03-03", 5.5)]


def add_migration(monkeypatch, migration):
    """Simulate a later release, which has `migration` as one more migration."""
    migrations = Migrations(schema.MIGRATIONS.name)
    for function in (*(released.fn for released in RELEASED_MIGRATIONS), migration):
        migrations()(function)
    monkeypatch.setattr(connection, "MIGRATIONS", migrations)
    monkeypatch.setattr(connection, "FORMAT_VERSION", len(RELEASED_MIGRATIONS) + 1)


def future_migration(db):
    db.execute("ALTER TABLE outlets ADD COLUMN address TEXT")


def test_upgrade_creates_a_restorable_backup_first(tmp_path, monkeypatch):
    with Shop.open(path := copy_sample(VERSIONS[-1], tmp_path)) as shop:
        before = get_visible_state(shop)
    add_migration(monkeypatch, future_migration)
    with Shop.open(path) as shop:
        (backup,) = shop.backups.list_backups()
        assert (backup.occasion, execute_sql(backup.path, "PRAGMA user_version")) == (
            "before-upgrade",
            [(VERSIONS[-1],)],
        )
        shop.backups.restore_backup(backup)
        assert (get_visible_state(shop), execute_sql(path, "SELECT max(address) FROM outlets")) == (before, [(None,)])


def test_failed_upgrade_changes_nothing(tmp_path, monkeypatch):
    def failing_migration(db):
        db.execute("DELETE FROM lines")
        raise OSError("the disk is gone")

    before = (path := copy_sample(VERSIONS[-1], tmp_path)).read_bytes()
    add_migration(monkeypatch, failing_migration)
    with pytest.raises(PosbasketError, match="the disk is gone"):
        Shop.open(path)
    assert path.read_bytes() == before


def test_newer_format_is_rejected_and_not_modified(shop, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        add_migration(patch, future_migration)
        Shop.open(path := copy_sample(VERSIONS[-1], tmp_path)).close()
    before, files = path.read_bytes(), set(tmp_path.rglob("*"))
    for operation in (
        Shop.open,
        shop.backups.restore_backup,
        lambda path: restore_shop(path, list_shop_backups(path)[0]),
    ):
        with pytest.raises(NewerShop, match="Update posbasket"):
            operation(path)
    assert (path.read_bytes(), set(tmp_path.rglob("*"))) == (before, files)


def test_open_shop_rejects_writes_after_a_newer_release_upgrades_the_file(shop, monkeypatch):
    with monkeypatch.context() as patch:
        add_migration(patch, future_migration)
        Shop.open(shop.path).close()
    before = shop.path.read_bytes()
    for operation in (
        lambda: import_sales(shop, *SECOND_EXPORT),
        lambda: shop.backups.restore_backup(shop.backups.list_backups()[0]),
    ):
        with pytest.raises(NewerShop):
            operation()
    assert shop.path.read_bytes() == before


def test_foreign_database_is_rejected_and_not_modified(tmp_path):
    execute_sql(path := tmp_path / "contacts.db", "CREATE TABLE people (name)")
    before = path.read_bytes()
    with pytest.raises(PosbasketError, match="another program"):
        Shop.open(path)
    assert path.read_bytes() == before
