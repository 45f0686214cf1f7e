"""Reads what a model takes from its file, on the agent and without loading its weights."""
