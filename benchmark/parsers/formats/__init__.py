"""One file for each tool whose output can be read."""
