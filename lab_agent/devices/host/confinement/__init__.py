"""Keeps a job's programs on the agent's host away from the agent, its secrets and other jobs."""
