"""One launch of a program on a device. Start at `launcher.py`, which lists its stages in order."""
