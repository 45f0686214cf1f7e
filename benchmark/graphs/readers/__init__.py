"""Reading a graph from a model file that nobody has checked, without loading its weights."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.graphs.graph import Graph, Node, collect

# Each format is the module of that name here, with a `read_nodes`. It is imported on first use,
# since the onnx and tflite packages take 0.8 s of processor time to load.
FORMATS = {
    "onnx": "an ONNX model",
    "tflite": "a TFLite model",
    "caffe": "a Caffe prototxt",
    "caffe2": "a Caffe2 net",
}


def read_graph(path: Path, format: str) -> Graph:
    """The graph in a file of one of the FORMATS. A broken or oversized file is a UserError."""
    if format not in FORMATS:
        raise UserError(
            f'No graph can be read from a "{format}" model. The formats are {", ".join(FORMATS)}.'
        )
    read_nodes: Callable[[Path], Iterator[Node]] = import_module(f"{__name__}.{format}").read_nodes
    try:
        if path.stat().st_size == 0:
            raise UserError("it is empty")
        return collect(read_nodes(path))
    except (UserError, OSError) as error:
        # The path stays out of the message: in a server it is a storage key, which says nothing.
        cause = error.strerror if isinstance(error, OSError) else error
        raise UserError(
            f"The model file cannot be drawn as {FORMATS[format]}: {cause}. "
            "Check the file and its format in the spec."
        ) from None
