"""Works out each operator's facts: the user's nodes that it stands for, their module and its costs.

`onnx.py` and `tflite.py` read a model as a `Network`, and the rest are pure functions of it.
"""
