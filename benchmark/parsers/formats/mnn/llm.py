"""MNN's language models: the table of `llm_bench`, and the closing lines of `llm_demo`."""

import re

from benchmark.core.results.tokens import DECODING, FIRST_TOKEN, PREFILL, Lengths
from benchmark.parsers.findings import Case, Findings, Format, pairs
from benchmark.parsers.log import NUMBER, Log
from benchmark.parsers.readers import markdown

_RATE_COLUMNS = ("t/s", "speed(tok/s)")
_NOT_SETTINGS = {"model", "modelSize", "test", "llm_demo", "loadingTime(s)", *_RATE_COLUMNS}
_LENGTHS = re.compile(r"prompt=(\d++)(?>(?:<br>|\s)*)decode=(\d++)")
_SPEED = re.compile(rf"(prefill|decode) speed = ({NUMBER}) tok/s")


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "mnn"
    for row in markdown.rows(log, found, lambda columns: "modelSize" in columns):
        _report(row, found)
    for _, line in log.lines_with(" speed = "):
        speed = _SPEED.search(line)
        if speed and float(speed[2]):
            metric = PREFILL if speed[1] == "prefill" else DECODING
            found.samples(metric, "1/s", [float(speed[2])])


def _report(row: dict[str, str], found: Findings) -> None:
    test = _LENGTHS.sub(r"pp\1+tg\2", row.get("test") or row.get("llm_demo", ""))
    settings = {column: cell for column, cell in row.items() if column not in _NOT_SETTINGS}
    lengths = Lengths.of(test)
    case = Case(test, row.get("model", ""), pairs(lengths.params), pairs(settings))
    cells = (row.get("t/s") or row.get("speed(tok/s)", "")).split("<br>")
    metrics = [PREFILL, DECODING] if len(cells) == 2 else [lengths.rate]
    for metric, cell in zip(metrics, cells, strict=False):
        rate = markdown.mean_and_stdev(cell.strip())
        if not rate:
            found.skipped += 1
        elif rate["mean"]:
            found.summary(metric, "1/s", rate, case)
            if metric == PREFILL and lengths.prompt_tokens:
                found.value(FIRST_TOKEN, "s", lengths.prompt_tokens / rate["mean"], case)
    loading = markdown.mean_and_stdev(row.get("loadingTime(s)", ""))
    if loading:
        found.summary("load_time", "s", loading, case)


FORMAT = Format("mnn-llm", ("modelSize", "decode speed = "), read)
