"""The long-running agent: its poll, its workers and its spool."""
