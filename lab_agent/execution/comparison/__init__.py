"""The schedule of an A/B comparison: pairs of launches, in turns or one after the other."""
