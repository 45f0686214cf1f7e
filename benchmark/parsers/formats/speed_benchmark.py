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
    in_types = unfinished = False
    for line in log.lines():
        if (line.startswith("Operator #0 ") and tables.in_order) or (
            tables.types and "Time per operator" in line
        ):
            tables.report(found, ONLY_CASE)
            tables = OperatorTables()
        if line == "Main runs.":
            if unfinished:
                found.cut_short()
            unfinished = True
        elif line == open_line and "per iter" in line and "Iters per" not in line:
            found.skip(line)
        elif "per iter" in line or "Iters per" in line:
            if time := _PER_ITERATION.search(line):
                tables.report(found, ONLY_CASE)
                tables = OperatorTables()
                unfinished = False
                found.value("latency", time[1], float(time[2]))
            if rate := _RATE.search(line):
                found.value("throughput", "1/s", float(rate[1]))
            found.skipped += not (time or rate)
        elif line.startswith("Operator #"):
            if row := _OPERATOR.match(line):
                tables.in_order.append(Row(row[2] or f"#{row[1]}", row[3], float(row[4]), 1))
            else:
                found.skip(line)
        elif "per operator type" in line:
            in_types = "Time per" in line
        elif in_types and (row := _TYPE.match(line)):
            tables.types.append(Row(row[2], row[2], float(row[1]), int(row[3]) if row[3] else None))
    tables.report(found, ONLY_CASE)
    # A program that prints observer lines may leave the closing line out.
    if unfinished and not log.holds("Observer"):
        found.cut_short()


_MARKS = ("seconds per iter:", " ms/iter", "Time per operator type", "Main runs.")
FORMAT = Format("speed-benchmark", _MARKS, read)
