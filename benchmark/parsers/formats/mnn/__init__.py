"""MNN's benchmarks."""
