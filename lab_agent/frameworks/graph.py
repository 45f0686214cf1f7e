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
    files, model_format = cell.model.files, cell.model.format
    if model_format not in KEYS:
        return None
    keys = [key for key in KEYS[model_format] if key in files] or (
        list(files) if len(files) == 1 else []
    )
    # ONNX Runtime's own format is not ONNX's protobuf.
    if not keys or files[keys[0]].filename.lower().endswith(".ort"):
        return None
    return files[keys[0]].filename, model_format
