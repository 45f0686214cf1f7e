"""Sizes a model's inputs and fills them, on the agent, in the same way for every runtime."""
