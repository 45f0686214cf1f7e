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
            # The first column is the name, and the last the time.
            titles = _COLUMN.findall(line)[1:-1]
            columns = [snake_case(title) for title in titles]
        elif row := _ROW.match(line):
            # A name as wide as its column runs into the next.
            _read_row(row[1], line[row.end(1) :].split(), columns, found)


def _read_row(name: str, cells: list[str], columns: list[str], found: Findings) -> None:
    *settings, elapsed = cells
    if len(settings) != len(columns):
        found.skipped += 1
    elif elapsed == "FAILED":
        found.fail(f"{name} {' '.join(settings)} failed.")
    elif _SECONDS.fullmatch(elapsed):
        values = [_scalar(setting) for setting in settings]
        params = tuple(zip(columns, values, strict=True))
        found.value("latency", "s", float(elapsed), Case(name, params=params))
    else:
        found.skipped += 1


def _scalar(cell: str) -> Scalar:
    if cell.isdecimal() and len(cell) < 19:
        return int(cell)
    return cell


FORMAT = Format("mxnet-metrics", ("Output Dim", "pu(0)    "), read)
