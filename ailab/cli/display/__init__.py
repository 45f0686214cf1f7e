"""How commands print their progress and their results."""
