"""A model's graph with each operator's time on it.

`read_graph` reads a model file, and `draw` makes what a page shows.
"""

from benchmark.graphs.drawing import Drawing, draw
from benchmark.graphs.graph import Graph
from benchmark.graphs.readers import FORMATS, read_graph
from benchmark.graphs.timing import Timing

__all__ = ["FORMATS", "Drawing", "Graph", "Timing", "draw", "read_graph"]
