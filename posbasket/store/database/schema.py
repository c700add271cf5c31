"""The shop file's schema, as a sequence of migrations. The manual's shop-file.md documents it.

To change it, append a migration, increment FORMAT_VERSION, and add a test and a sample under tests/store. Never edit or
rename a released migration: each shop file records the names of the functions that have been applied to it.
"""

from sqlite_utils import Database, Migrations

APPLICATION_ID = int.from_bytes(b"posb")
MIGRATIONS = Migrations("posbasket")
FORMAT_VERSION = 2  # the number of migrations below


def run_script(db: Database, script: str) -> None:
    """Execute the statements of `script` inside the open transaction, which `executescript` would commit first."""
    for statement in script.split(";"):
        db.execute(statement)


@MIGRATIONS()
def sales_and_products(db: Database) -> None:
    run_script(
        db,
        """
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

        CREATE TABLE documents (
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (kind, key)
        ) WITHOUT ROWID;

        CREATE TABLE imports (
            id INTEGER PRIMARY KEY,
            made_at TEXT NOT NULL,
            undone_at TEXT,
            names TEXT NOT NULL,
            receipts_added INTEGER NOT NULL DEFAULT 0,
            receipts_updated INTEGER NOT NULL DEFAULT 0,
            receipts_known INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE files (
            id INTEGER PRIMARY KEY,
            import_id INTEGER NOT NULL REFERENCES imports,
            name TEXT NOT NULL,
            till TEXT NOT NULL,
            layout TEXT NOT NULL,
            unique_numbers INTEGER NOT NULL,
            line_amounts INTEGER NOT NULL,
            tax_in_price INTEGER NOT NULL,
            currency TEXT NOT NULL,
            date_order TEXT NOT NULL,
            assigned TEXT NOT NULL,
            notes TEXT NOT NULL,
            rows_read INTEGER NOT NULL,
            first_moment INTEGER,
            last_moment INTEGER
        );
        CREATE INDEX files_by_import ON files (import_id);
        CREATE TABLE skipped_rows (
            file_id INTEGER NOT NULL REFERENCES files,
            reason TEXT NOT NULL,
            row_numbers TEXT NOT NULL,
            row_count INTEGER NOT NULL,
            PRIMARY KEY (file_id, reason)
        );
        CREATE TABLE seen_exports (
            name TEXT PRIMARY KEY,
            size INTEGER NOT NULL,
            modified INTEGER NOT NULL,
            digest TEXT NOT NULL,
            import_id INTEGER REFERENCES imports,
            why TEXT NOT NULL,
            judged_by TEXT NOT NULL
        ) WITHOUT ROWID;

        CREATE TABLE outlets (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
        CREATE TABLE modifiers (id INTEGER PRIMARY KEY, names TEXT NOT NULL);
        CREATE TABLE items (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            variant TEXT NOT NULL,
            code TEXT NOT NULL,
            category TEXT NOT NULL
        );
        INSERT INTO outlets VALUES (0, '');
        INSERT INTO modifiers VALUES (0, '');
        INSERT INTO items VALUES (0, '', '', '', '');

        CREATE TABLE receipts (
            id INTEGER PRIMARY KEY,
            file_id INTEGER NOT NULL REFERENCES files,
            outlet_id INTEGER NOT NULL REFERENCES outlets,
            number TEXT NOT NULL,
            day INTEGER NOT NULL,
            clock INTEGER NOT NULL,
            is_refund INTEGER NOT NULL,
            replaced INTEGER NOT NULL DEFAULT 0,
            family INTEGER,
            refund_of INTEGER
        );
        CREATE INDEX receipts_by_day ON receipts (day);
        CREATE INDEX receipts_by_number ON receipts (number, day);
        CREATE INDEX receipts_by_family ON receipts (family) WHERE family IS NOT NULL;
        CREATE INDEX refunds_by_day ON receipts (day) WHERE is_refund;
        CREATE INDEX attached_refunds ON receipts (refund_of) WHERE refund_of IS NOT NULL;
        CREATE TABLE lines (
            receipt_id INTEGER NOT NULL REFERENCES receipts,
            position INTEGER NOT NULL,
            item_id INTEGER NOT NULL REFERENCES items,
            modifiers_id INTEGER NOT NULL REFERENCES modifiers,
            state INTEGER NOT NULL,
            quantity INTEGER NOT NULL,
            amount INTEGER,
            tax INTEGER,
            cost INTEGER,
            PRIMARY KEY (receipt_id, position)
        ) WITHOUT ROWID;
        CREATE TABLE sightings (
            file_id INTEGER NOT NULL REFERENCES files,
            position INTEGER NOT NULL,
            first_receipt INTEGER NOT NULL,
            last_receipt INTEGER NOT NULL,
            PRIMARY KEY (file_id, position)
        ) WITHOUT ROWID;

        CREATE TABLE listed_products (
            id INTEGER PRIMARY KEY,
            import_id INTEGER NOT NULL REFERENCES imports,
            code TEXT NOT NULL,
            name TEXT NOT NULL,
            category TEXT NOT NULL,
            price INTEGER,
            cost INTEGER
        );
        CREATE TABLE product_edits (id INTEGER PRIMARY KEY, made_at TEXT NOT NULL, description TEXT NOT NULL);
        CREATE TABLE product_changes (
            id INTEGER PRIMARY KEY,
            edit_id INTEGER NOT NULL REFERENCES product_edits,
            product TEXT NOT NULL,
            field TEXT NOT NULL,
            value TEXT NOT NULL
        );

        CREATE TABLE day_packs (day INTEGER PRIMARY KEY, pack BLOB NOT NULL, choices BLOB);
        CREATE TABLE cache (key TEXT PRIMARY KEY, checksum INTEGER NOT NULL, value BLOB NOT NULL)
        """,
    )


@MIGRATIONS()
def line_times_and_answers(db: Database) -> None:
    """Add what receipt matching needs to know of each line and file, and the owner's answers."""
    run_script(
        db,
        """
        ALTER TABLE lines ADD COLUMN delay INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE files ADD COLUMN path TEXT NOT NULL DEFAULT '';
        ALTER TABLE files ADD COLUMN digest TEXT;
        ALTER TABLE files ADD COLUMN saved_at_ns INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE files ADD COLUMN format_version INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE files ADD COLUMN edge_rows TEXT NOT NULL DEFAULT '[[0], [-1]]';
        ALTER TABLE files ADD COLUMN line_times INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE files ADD COLUMN interleaved INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE files ADD COLUMN answers TEXT NOT NULL DEFAULT '{}';
        ALTER TABLE files ADD COLUMN questions TEXT NOT NULL DEFAULT '[]';
        CREATE INDEX files_by_digest ON files (digest)
        """,
    )
