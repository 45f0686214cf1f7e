"""A file for each tool whose output can be read, or a folder where it needs several."""
