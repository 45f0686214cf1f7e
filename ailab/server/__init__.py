"""Configures a server and gets its home ready."""
