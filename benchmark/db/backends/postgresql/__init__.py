"""The database engine that a postgres:// DATABASE_URL selects."""
