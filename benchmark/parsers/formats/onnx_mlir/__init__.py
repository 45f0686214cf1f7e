"""onnx-mlir's instrumented runtime and its script for running a model."""
