"""Finds, among a model's files, the one that describes its network."""

from benchmark.core.spec.cell import Cell

# By `model.format`: the keys in model.files that may hold the network.
KEYS = {
    "onnx": ("model", "graph"),
    "tflite": ("graph", "model"),
    "caffe": ("model", "prototxt", "graph"),
    "caffe2": ("predict", "model"),
}


def model_graph(cell: Cell) -> tuple[str, str] | None:
    """The file's name and its format, if it is one that can be drawn."""
    model = cell.model
    if model.format not in KEYS:
        return None
    keys = [key for key in KEYS[model.format] if key in model.files]
    if len(model.files) == 1:
        keys = list(model.files)
    if not keys:
        return None
    filename = model.files[keys[0]].filename
    # ONNX Runtime's own format is not ONNX's protobuf.
    if filename.lower().endswith(".ort"):
        return None
    return filename, model.format
