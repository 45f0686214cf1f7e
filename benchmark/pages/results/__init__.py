"""The pages of one result and of its model's graph."""
