"""Readers of what several tools print alike: JSON, CSV, tables and the lines of GPUs."""
