"""The SQLite connection, schema, bulk operations and result cache."""
