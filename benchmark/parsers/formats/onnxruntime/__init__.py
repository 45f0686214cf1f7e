"""ONNX Runtime's benchmark tool and its profiles."""
