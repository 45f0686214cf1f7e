"""One launch of a program on a device: stage its files, run it, and collect what it left."""
