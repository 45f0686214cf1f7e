"""The times that llama.cpp's programs and its server print after each generation."""

import math
import re

from benchmark.core.results.tokens import DECODING, FIRST_TOKEN, PREFILL
from benchmark.parsers.findings import Case, Findings, Format
from benchmark.parsers.formats.llama_cpp.startup import Startup
from benchmark.parsers.log import COUNT, Log

# The programs follow the locale, so a number may have a decimal comma.
_FIGURE = r"\d{1,20}+(?:[.,]\d{1,20}+)?"
_STEP = re.compile(
    rf"(prompt )?eval time = *+({_FIGURE}) ms / *+({COUNT}) (?:tokens|runs)"
    rf"(?:[^,]{{0,60}}+(?:,\d++ ms per token)?, *+({_FIGURE}) tokens per second)?"
)
# whisper.cpp prints the same words under its own name.
_WHOLE = re.compile(rf"(?:llama|common)_\w{{1,40}}+: ++(load|total) time = *+({_FIGURE}) ms")
_BEFORE_DECODING = re.compile(r"_print\w*+: ++(?:load|prompt eval) time|_print\w*+: *+$")
_BRIEF = re.compile(rf"\[ Prompt: ({_FIGURE}) t/s \| Generation: ({_FIGURE}) t/s \]")


def read(log: Log, found: Findings) -> None:
    startup = Startup()
    # The brief line repeats the others, with fewer digits.
    reads_brief = not log.holds("eval time =")
    role = ""
    for line in log.lines():
        if " time =" in line:
            case = Case(role, startup.model, settings=startup.settings())
            _read_time(line, case, startup, found)
        elif reads_brief and (brief := _BRIEF.search(line)):
            case = Case(net_name=startup.model, settings=startup.settings())
            for metric, figure in zip((PREFILL, DECODING), brief.groups(), strict=True):
                rate = _number(figure)
                if rate:
                    found.samples(metric, "1/s", [rate], case)
        elif line in ("draft:", "target:"):  # Speculative decoding times two models.
            role = line.removesuffix(":")
        else:
            startup.take(line)
    if _BEFORE_DECODING.search(log.last_line()):
        found.cut_short(startup.model)


def _read_time(line: str, case: Case, startup: Startup, found: Findings) -> None:
    if whole := _WHOLE.search(line):
        ms = _number(whole[2])
        if ms:
            found.samples(f"{whole[1]}_time", "ms", [ms], case)
    elif step := _STEP.search(line):
        _read_step(step, case, startup, found)
    elif "eval time" in line:
        found.skip(line)


def _read_step(step: re.Match[str], case: Case, startup: Startup, found: Findings) -> None:
    """The time of the prompt, or of the generation."""
    is_prompt, printed_ms, printed_tokens, printed_rate = step.groups()
    ms = _number(printed_ms)
    tokens = int(printed_tokens)
    # A step that did not run is shown as one token in no time.
    if not (ms and tokens):
        return
    fault = startup.faults.pending() if is_prompt else startup.faults.of_result()
    if fault:
        found.fail(f"The GPU failed during a generation: {fault}")
        return
    rate = tokens * 1000 / ms
    # The printed rate is rounded, but some servers leave the first token out of it.
    if printed_rate and not math.isclose(rate, _number(printed_rate), rel_tol=1e-4, abs_tol=0.01):
        rate = _number(printed_rate)
    if is_prompt:
        found.samples(PREFILL, "1/s", [rate], case)
        found.samples(FIRST_TOKEN, "ms", [ms], case)
        found.samples("prompt_tokens", "count", [tokens], case)
    else:
        found.samples(DECODING, "1/s", [rate], case)
        found.samples("generated_tokens", "count", [tokens], case)


def _number(figure: str) -> float:
    return float(figure.replace(",", "."))


FORMAT = Format("llama-perf", ("eval time =", " t/s | Generation: "), read)
