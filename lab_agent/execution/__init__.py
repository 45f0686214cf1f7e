"""The ways in which the two sides of a comparison are launched."""
