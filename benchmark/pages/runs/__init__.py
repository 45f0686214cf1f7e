"""The page on which a run is labelled, hidden or deleted."""
