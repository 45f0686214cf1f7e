"""The default database engine."""
