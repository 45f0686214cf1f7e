"""Finds a runtime's shared libraries for a device, so that nothing has to be installed on it."""
