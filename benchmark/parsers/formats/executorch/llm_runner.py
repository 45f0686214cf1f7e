"""What ExecuTorch's LLM runners print after each generation: a line of time stamps, and the same as text."""

import re

from pydantic import Field, ValidationError

from benchmark.core.fields import Count, Message
from benchmark.parsers.findings import Findings, Format
from benchmark.parsers.log import NUMBER, Log

_TEXT = re.compile(
    r"(Model Load Time|Total inference time|Prompt evaluation|Generated \d++ tokens|Time to first generated token):"
    rf"\s*+({NUMBER}) \(seconds\)(?:\s++Rate:\s*+({NUMBER}))?"
)
# By the label's first word: what its time is, and what its rate is.
_TIMES = {"Model": "load_time", "Total": "generate_time", "Time": "time_to_first_token"}
_RATES = {"Prompt": "prefill_tokens_per_second", "Generated": "tokens_per_second"}


class _Stamps(Message):
    """A stamp of 0 was not taken."""

    prompt_tokens: Count
    generated_tokens: Count
    model_load_start_ms: Count = 0
    model_load_end_ms: Count = 0
    inference_start_ms: Count = 0
    prompt_eval_end_ms: Count = 0
    first_token_ms: Count = 0
    inference_end_ms: Count = 0
    per_second: int = Field(1000, gt=0, lt=2**63, alias="SCALING_FACTOR_UNITS_PER_SECOND")

    def seconds(self, start: int, end: int) -> float | None:
        return (end - start) / self.per_second if 0 < start <= end else None


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "executorch"
    stamped = False
    for _, line in log.lines_with('"prompt_tokens"'):
        # The generated text, braces and all, may stand before the marker.
        _, marker, rest = line.rpartition("Observer")
        if not marker:
            continue
        try:
            _report(_Stamps.model_validate_json(rest[rest.find("{") : rest.rfind("}") + 1]), found)
            stamped = True
        except ValidationError:
            found.skipped += 1
    if not stamped:
        _read_text(log, found)


def _report(stamps: _Stamps, found: Findings) -> None:
    times = {
        "load_time": stamps.seconds(stamps.model_load_start_ms, stamps.model_load_end_ms),
        "generate_time": stamps.seconds(stamps.inference_start_ms, stamps.inference_end_ms),
        "time_to_first_token": stamps.seconds(stamps.inference_start_ms, stamps.first_token_ms),
    }
    for metric, seconds in times.items():
        if seconds is not None:
            found.samples(metric, "s", [seconds])
    if stamps.generated_tokens and (
        decode := stamps.seconds(stamps.prompt_eval_end_ms, stamps.inference_end_ms)
    ):
        found.samples("tokens_per_second", "1/s", [stamps.generated_tokens / decode])
    if stamps.prompt_tokens and (
        prefill := stamps.seconds(stamps.inference_start_ms, stamps.prompt_eval_end_ms)
    ):
        found.samples("prefill_tokens_per_second", "1/s", [stamps.prompt_tokens / prefill])
    found.samples("prompt_tokens", "count", [stamps.prompt_tokens])
    found.samples("generated_tokens", "count", [stamps.generated_tokens])


def _read_text(log: Log, found: Findings) -> None:
    for _, line in log.lines_with("(seconds)"):
        if match := _TEXT.search(line):
            word = match[1].split()[0]
            if word in _TIMES and float(match[2]):
                found.samples(_TIMES[word], "s", [float(match[2])])
            elif word in _RATES and float(match[3] or 0):
                found.samples(_RATES[word], "1/s", [float(match[3])])


FORMAT = Format(
    "executorch-llm", ('Observer {"prompt_tokens"', '"inference_end_ms"', "(tokens/second)"), read
)
