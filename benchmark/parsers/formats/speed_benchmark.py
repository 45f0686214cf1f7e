"""The text of Caffe2's and PyTorch's `speed_benchmark`, with Caffe2's times by operator."""

import re

from benchmark.parsers.findings import ONLY_CASE, Findings, Format
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_PER_ITERATION = re.compile(rf"(Milliseconds|Microseconds) per iter: *+({NUMBER})")
_RATE = re.compile(rf"Iters per second:[ :]*+({NUMBER})")
_OPERATOR = re.compile(rf"Operator #({COUNT}) \((.{{0,1000}}), (\w{{1,200}}+)\) ({NUMBER}) ms/iter")
# The oldest versions print neither the unit nor the percent.
_TYPE = re.compile(rf"({NUMBER})(?: ms\. ++\S++ | (?=[A-Z]\w*+$))(\S++)(?: \(({COUNT}) ops\))?")


def read(log: Log, found: Findings) -> None:
    tables = OperatorTables()
    open_line = log.open_line()
    in_types = False
    unfinished = False
    for line in log.lines():
        operators_again = tables.in_order and line.startswith("Operator #0 ")
        types_again = tables.types and "Time per operator" in line
        if operators_again or types_again:
            tables.report(found, ONLY_CASE)
            tables = OperatorTables()
        if line == "Main runs.":
            if unfinished:
                found.cut_short()
            unfinished = True
        elif line == open_line and "per iter" in line and "Iters per" not in line:
            found.skip(line)
        elif "per iter" in line or "Iters per" in line:
            time = _PER_ITERATION.search(line)
            if time:
                tables.report(found, ONLY_CASE)
                tables = OperatorTables()
                unfinished = False
                unit, figure = time.groups()
                found.value("latency", unit, float(figure))
            rate = _RATE.search(line)
            if rate:
                found.value("throughput", "1/s", float(rate[1]))
            if not (time or rate):
                found.skipped += 1
        elif line.startswith("Operator #"):
            if row := _OPERATOR.match(line):
                index, name, op_type, ms = row.groups()
                tables.in_order.append(Row(name or f"#{index}", op_type, float(ms), 1))
            else:
                found.skip(line)
        elif "per operator type" in line:
            in_types = "Time per" in line
        elif in_types and (row := _TYPE.match(line)):
            ms, op_type, count = row.groups()
            calls = int(count) if count else None
            tables.types.append(Row(op_type, op_type, float(ms), calls))
    tables.report(found, ONLY_CASE)
    # A program that prints observer lines may leave the closing line out.
    if unfinished and not log.holds("Observer"):
        found.cut_short()


_MARKS = ("seconds per iter:", " ms/iter", "Time per operator type", "Main runs.")
FORMAT = Format("speed-benchmark", _MARKS, read)
