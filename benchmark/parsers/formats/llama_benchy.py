"""The Markdown table of llama-benchy, which times a language model's server from outside."""

from benchmark.parsers.findings import Case, Findings, Format
from benchmark.parsers.log import Log
from benchmark.parsers.readers import markdown

# With several clients, "t/s (req)" is the rate that one of them sees.
_RATES = {"t/s": "", "t/s (req)": "", "t/s (total)": "total_"}
_OTHERS = {
    "e2e_ttft (ms)": ("time_to_first_token", "ms"),
    "ttfr (ms)": ("time_to_first_response", "ms"),
    "est_ppt (ms)": ("prefill_time", "ms"),
    "peak t/s": ("peak_tokens_per_second", "1/s"),
}


def read(log: Log, found: Findings) -> None:
    for row in markdown.rows(log, found, lambda columns: {"ttfr (ms)", "test"} <= set(columns)):
        case = Case(row["test"], row.get("model", ""))
        rate = "prefill_tokens_per_second" if "pp" in row["test"] else "tokens_per_second"
        metrics = {column: (prefix + rate, "1/s") for column, prefix in _RATES.items()}
        for column, (metric, unit) in (metrics | _OTHERS).items():
            if not row.get(column):
                continue
            if statistics := markdown.mean_and_stdev(row[column]):
                found.summary(metric, unit, statistics, case)
            else:
                found.skipped += 1


FORMAT = Format("llama-benchy", ("ttfr (ms)",), read)
