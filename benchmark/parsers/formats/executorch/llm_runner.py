"""What ExecuTorch's LLM runners print after a generation: time stamps, and the same as text."""

import re

from pydantic import Field, ValidationError

from benchmark.core.fields import Count, Message
from benchmark.parsers.findings import Findings, Format
from benchmark.parsers.log import NUMBER, Log

_TEXT = re.compile(
    r"(Model Load Time|Total inference time|Prompt evaluation|Generated \d++ tokens"
    r"|Time to first generated token):"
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
        if not 0 < start <= end:
            return None
        return (end - start) / self.per_second


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "executorch"
    stamped = False
    for _, line in log.lines_with('"prompt_tokens"'):
        # The generated text, braces and all, may stand before the marker.
        _, marker, rest = line.rpartition("Observer")
        if not marker:
            continue
        document = rest[rest.find("{") : rest.rfind("}") + 1]
        try:
            _report(_Stamps.model_validate_json(document), found)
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
    decode = stamps.seconds(stamps.prompt_eval_end_ms, stamps.inference_end_ms)
    if stamps.generated_tokens and decode:
        found.samples("tokens_per_second", "1/s", [stamps.generated_tokens / decode])
    prefill = stamps.seconds(stamps.inference_start_ms, stamps.prompt_eval_end_ms)
    if stamps.prompt_tokens and prefill:
        found.samples("prefill_tokens_per_second", "1/s", [stamps.prompt_tokens / prefill])
    found.samples("prompt_tokens", "count", [stamps.prompt_tokens])
    found.samples("generated_tokens", "count", [stamps.generated_tokens])


def _read_text(log: Log, found: Findings) -> None:
    for _, line in log.lines_with("(seconds)"):
        match = _TEXT.search(line)
        if not match:
            continue
        label, seconds, rate = match.groups("0")
        word = label.split()[0]
        if word in _TIMES and float(seconds):
            found.samples(_TIMES[word], "s", [float(seconds)])
        elif word in _RATES and float(rate):
            found.samples(_RATES[word], "1/s", [float(rate)])


FORMAT = Format(
    "executorch-llm", ('Observer {"prompt_tokens"', '"inference_end_ms"', "(tokens/second)"), read
)
