"""The Markdown table of llama-benchy, which times a language model's server from outside."""

from benchmark.core.results.tokens import DECODING, FIRST_TOKEN, PREFILL, Lengths
from benchmark.parsers.findings import Case, Findings, Format, pairs
from benchmark.parsers.log import Log
from benchmark.parsers.readers import markdown


def _metrics(rate: str) -> dict[str, tuple[str, str]]:
    """The metric and the unit of each column."""
    return {
        "t/s": (rate, "1/s"),
        # With several clients, this is the rate that one of them sees.
        "t/s (req)": (rate, "1/s"),
        "t/s (total)": (f"total_{rate}", "1/s"),
        "e2e_ttft (ms)": (FIRST_TOKEN, "ms"),
        "ttfr (ms)": ("time_to_first_response", "ms"),
        "est_ppt (ms)": ("prefill_time", "ms"),
        "peak t/s": ("peak_tokens_per_second", "1/s"),
    }


_PREFILL_METRICS = _metrics(PREFILL)
_DECODING_METRICS = _metrics(DECODING)


def read(log: Log, found: Findings) -> None:
    for row in markdown.rows(log, found, _is_header):
        case = Case(row["test"], row.get("model", ""), pairs(Lengths.of(row["test"]).params))
        metrics = _PREFILL_METRICS if "pp" in row["test"] else _DECODING_METRICS
        for column, (metric, unit) in metrics.items():
            if not row.get(column):
                continue
            statistics = markdown.mean_and_stdev(row[column])
            if statistics:
                found.summary(metric, unit, statistics, case)
            else:
                found.skipped += 1


def _is_header(columns: list[str]) -> bool:
    return "ttfr (ms)" in columns and "test" in columns


FORMAT = Format("llama-benchy", ("ttfr (ms)",), read)
