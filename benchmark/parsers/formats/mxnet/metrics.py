"""The table of MXNet's metric benchmark, `test_metric_perf.py`."""

import re

from benchmark.core.fields import Scalar
from benchmark.parsers.findings import Case, Findings, Format, snake_case
from benchmark.parsers.log import NUMBER, Log

_COLUMN = re.compile(r"Data Size|Batch Size|Output Dim|Elapsed Time|\S++")
_ROW = re.compile(r"(\w{1,80}?) *+[cg]pu\w{0,10}+\(\d++\)")
_SECONDS = re.compile(NUMBER)


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "mxnet"
    # The usual columns, for rows that were copied without their header.
    columns = ["data_ctx", "label_ctx", "data_size", "batch_size", "output_dim"]
    for line in log.lines():
        if line.startswith("Metric") and line.endswith("Elapsed Time"):
            columns = [snake_case(column) for column in _COLUMN.findall(line)][1:-1]
        elif row := _ROW.match(line):
            # A name as wide as its column runs into the next.
            name, cells = row[1], line[row.end(1) :].split()
            if len(cells) != len(columns) + 1:
                found.skipped += 1
            elif cells[-1] == "FAILED":
                found.fail(f"{name} {' '.join(cells[:-1])} failed.")
            elif _SECONDS.fullmatch(cells[-1]):
                params = tuple(zip(columns, map(_scalar, cells), strict=False))
                found.value("latency", "s", float(cells[-1]), Case(name, "", params))
            else:
                found.skipped += 1


def _scalar(cell: str) -> Scalar:
    return int(cell) if cell.isdecimal() and len(cell) < 19 else cell


FORMAT = Format("mxnet-metrics", ("Output Dim", "pu(0)    "), read)
