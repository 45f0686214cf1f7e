"""Times a model with a runtime that only Python can drive: OpenCV for Caffe, and ExecuTorch.

It takes the options of the native runner and writes the same report, which ../native/README.md
describes. It is pushed to the device, so it imports only itself, numpy and its runtime.
"""
