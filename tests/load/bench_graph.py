"""The time from file to screen of a graph of 1,000 nodes, and the cost of reading a 2 GB model.

Run from the project's root: python -m tests.load.bench_graph
"""

import resource
import statistics
import tempfile
import time
from pathlib import Path

import onnx

from benchmark.graphs.drawing import draw
from benchmark.graphs.readers import read_graph
from benchmark.graphs.timing import Timing
from tests.benchmark.graphs.models import onnx_model, residual_graph
from tests.benchmark.graphs.page import browser_and_site

TARGET_SECONDS = 2
ROUNDS = 5
WEIGHT_BYTES = 2_000_000_000
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def sized_field(number, size):
    """The tag and length that stand before a protobuf field of this size."""
    header = [number * 8 + 2]
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size])


def add_weight(path):
    """Protobuf merges a second graph into the first.

    The weight is a hole in the file, so it takes no disk.
    """
    header = b""
    for number in (
        onnx.TensorProto.RAW_DATA_FIELD_NUMBER,
        onnx.GraphProto.INITIALIZER_FIELD_NUMBER,
    ):
        header = sized_field(number, len(header) + WEIGHT_BYTES) + header
    with path.open("ab") as file:
        file.write(
            sized_field(onnx.ModelProto.GRAPH_FIELD_NUMBER, len(header) + WEIGHT_BYTES) + header
        )
        file.truncate(file.tell() + WEIGHT_BYTES)


def main():
    operators = residual_graph(200).nodes[2:]
    timings = [
        Timing(name=n.name, op_type=n.op_type, time=1 + index * 37 % 500)
        for index, n in enumerate(operators)
    ]
    nodes = [
        onnx.helper.make_node(n.op_type, [t.name for t in n.inputs], [n.name], n.name)
        for n in operators
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        browser_and_site(Path(folder)) as (browser, publish),
    ):
        path = Path(folder) / "model.onnx"
        onnx.save(onnx_model(nodes), path)
        add_weight(path)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        read_graph(path, "onnx")
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        print(
            f"Reading a model of {path.stat().st_size / 1e9:.1f} GB raised peak memory by "
            f"{grown / 1000:.1f} MB"
        )

        rounds = []
        for _ in range(ROUNDS):
            page = browser.new_page()
            start = time.perf_counter()
            address = publish(draw(read_graph(path, "onnx"), timings))
            served = time.perf_counter()
            page.goto(address)
            page.evaluate(PAINTED)
            rounds.append((served - start, time.perf_counter() - served))
            assert page.locator(".graph-node").count() == len(operators) + 1
            page.close()
        size = (Path(folder) / "index.html").stat().st_size
    server, screen = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    verdict = "met" if server + screen <= TARGET_SECONDS else "MISSED"
    print(
        f"{len(operators):,} nodes: server {server:.2f} s, browser {screen:.2f} s, "
        f"page {size / 1000:.0f} kB"
    )
    print(f"From file to screen: {server + screen:.2f} s (target {TARGET_SECONDS} s, {verdict})")


if __name__ == "__main__":
    main()
