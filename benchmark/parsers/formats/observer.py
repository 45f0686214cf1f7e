"""Observer lines: a marker and a JSON object.

Caffe2, PyTorch, the built-in runners and users' scripts print them.
"""

import json
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from benchmark.core import limits
from benchmark.core.results.measurement import NET
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.results.validation import is_unsigned, negative_refusal
from benchmark.parsers.errors import ParseError
from benchmark.parsers.findings import WHOLE, Findings, Format, Part, Statistics
from benchmark.parsers.log import Log

_MARKER = re.compile(
    r"(?:Caffe2|PyTorch)Observer(?: [^{]{0,200}+)?(?=\{)|(?:Caffe2|PyTorch)Observer:? *+$"
)
CAFFE2_OPERATOR = re.compile(r"ID_(\d{1,9})_([^_]+)")
# C's printf writes these where JSON has no word.
_BARE_NAN = re.compile(r"(?<=[:\[,]) *+(-?(?:nan|inf))(?= *+[,}\]])")
_decode = json.JSONDecoder(strict=False).raw_decode

Record = dict[str, Any]


def read(log: Log, found: Findings) -> None:
    found.pools_runs = True
    open_line = log.open_line()
    for number, line in log.lines_with("Observer"):
        position = 0
        # Two threads can print into one line.
        while marker := _MARKER.search(line, position):
            try:
                record, position = _record(line, marker.end())
                _read_record(record, found)
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                # A line that the program ended is malformed, not cut.
                is_cut = line.strip() == open_line and not open_line.endswith("}")
                found.skip(open_line if is_cut else "")
                break
            except ParseError as error:
                raise ParseError(f"Line {number}: {error}") from None


@lru_cache(maxsize=4096)
def part_named(name: str, op_type: str = "", scope: str = "") -> Part:
    """What a `type` stands for. Caffe2 names an operator `ID_<index>_<type>_<output>`."""
    if scope == "op_type":
        return Part("op_type", name)
    if scope == "net" or (name == NET and not scope):
        return WHOLE._replace(type=name)
    if scope not in ("", "operator"):
        raise ValueError(scope)
    caffe2 = CAFFE2_OPERATOR.match(name)
    if caffe2 and not op_type:
        op_type = caffe2[2]
    return Part("operator", name, op_type)


def _record(line: str, start: int) -> tuple[Record, int]:
    """The object that begins at `start`, and where it ends."""
    try:
        return _decode(line, start)
    except json.JSONDecodeError:
        record, _ = _decode(_BARE_NAN.sub(r'"\1"', line[start:]))
        return record, len(line)


def _read_record(record: Record, found: Findings) -> None:
    if "metric" in record:
        _read_metric(record, found)
    elif "condition" in record:
        _read_condition(_text(record["condition"]), record["value"], found)
    elif "custom_output" in record:
        output = record["custom_output"]
        name = _text(record.get("table_name") or "Custom Output")
        if not isinstance(output, str):
            output = json.dumps(output)
        found.text(name, "", output)
    elif "prompt_tokens" not in record:  # The line of ExecuTorch's LLM runner has its own parser.
        for flat in _unnest(record):
            _read_metric(flat, found)


def _read_metric(record: Record, found: Findings) -> None:
    name = record.get("type", NET)
    metric = record["metric"]
    unit = record.get("unit") or ""
    op_type = record.get("op_type") or ""
    calls = record.get("calls")
    if not (type(name) is type(metric) is type(unit) is type(op_type) is str):
        raise TypeError(record)
    part = part_named(name, op_type, record.get("scope") or "")
    if "value" in record:
        sample = _number(record["value"], part, metric, unit)
        found.samples(metric, unit, (sample,), part=part, calls=calls)
    elif isinstance(record.get("values"), list) and record["values"]:
        samples = [_number(value, part, metric, unit) for value in record["values"]]
        found.samples(metric, unit, samples, part=part, calls=calls)
    elif "summary" in record:
        given = dict(record["summary"]) | {"num_runs": record.get("num_runs")}
        statistics: Statistics = {}
        for statistic in STATISTICS:
            if given.get(statistic) is not None:
                statistics[statistic] = _number(given[statistic], part, metric, unit)
        found.summary(metric, unit, statistics, part=part, calls=calls)
    else:
        found.text(metric, unit, _text(record["info_string"]), part=part)


def _read_condition(name: str, value: object, found: Findings) -> None:
    if not isinstance(value, str | int | float):
        raise TypeError(value)
    found.conditions[name] = value


def _unnest(record: Record) -> Iterator[Record]:
    """The flat records of an older form.

    That is `{"NET": {"latency": {"value": V, "unit": U}}}`, or the oldest `{"NET": {"latency":
    V}}`.
    """
    if not record or not all(isinstance(metrics, dict) for metrics in record.values()):
        raise TypeError(record)
    for name, metrics in record.items():
        for metric, content in metrics.items():
            if isinstance(content, dict):
                yield content | {"type": name, "metric": metric}
            elif content not in (-1, "-1"):  # -1 is "not measured".
                yield {"type": name, "metric": metric, "value": content}


def _text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError(value)
    return str(value)


def _number(value: Any, part: Part, metric: str, unit: str) -> float:
    if isinstance(value, bool):
        raise TypeError(value)
    number = float(value)
    if not abs(number) <= limits.MAGNITUDE:
        fault = "is not a finite number"
        if math.isfinite(number):
            fault = "is too large to be a measurement"
        raise ParseError(
            f"{part.type:.80} {metric:.80} has the value {number}, which {fault}. "
            "Have the program print a real value, or leave the line out."
        )
    if number < 0 and is_unsigned(metric, unit):
        raise ParseError(f"{part.type:.80} {negative_refusal(metric, unit, number)}")
    return number


FORMAT = Format("observer", ("Caffe2Observer", "PyTorchObserver"), read)
