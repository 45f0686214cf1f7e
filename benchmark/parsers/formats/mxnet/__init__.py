"""MXNet's profiler and its benchmark of metrics."""
