"""Results come in by `ingest` and go out by `query`."""
