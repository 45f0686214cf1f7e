"""Runs a job: its cells, and for each a schedule of launches."""
