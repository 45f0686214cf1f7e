"""The times that llama.cpp's programs and its server print after each generation."""

import math
import re

from benchmark.parsers.findings import Case, Findings, Format
from benchmark.parsers.formats.llama_cpp.startup import Start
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
_PREFILL, _DECODING = "prefill_tokens_per_second", "tokens_per_second"


def read(log: Log, found: Findings) -> None:
    start = Start()
    # The brief line repeats the others, with fewer digits.
    reads_brief = not log.holds("eval time =")
    role = ""
    for line in log.lines():
        if " time =" in line:
            _read_time(line, Case(role, start.model, settings=start.settings()), start, found)
        elif reads_brief and (brief := _BRIEF.search(line)):
            case = Case(net_name=start.model, settings=start.settings())
            for metric, figure in zip((_PREFILL, _DECODING), brief.groups(), strict=True):
                if rate := _number(figure):
                    found.samples(metric, "1/s", [rate], case)
        elif line in ("draft:", "target:"):  # Speculative decoding times two models.
            role = line.removesuffix(":")
        else:
            start.take(line)
    if _BEFORE_DECODING.search(log.last_line()):
        found.cut_short(start.model)


def _read_time(line: str, case: Case, start: Start, found: Findings) -> None:
    if whole := _WHOLE.search(line):
        if ms := _number(whole[2]):
            found.samples(f"{whole[1]}_time", "ms", [ms], case)
        return
    if not (step := _STEP.search(line)):
        if "eval time" in line:
            found.skip(line)
        return
    is_prompt, ms, tokens = bool(step[1]), _number(step[2]), int(step[3])
    # A step that did not run is shown as one token in no time.
    if not (ms and tokens):
        return
    if fault := start.faults.pending() if is_prompt else start.faults.of_result():
        found.fail(f"The GPU failed during a generation: {fault}")
        return
    rate = tokens * 1000 / ms
    # The printed rate is rounded, but some servers leave the first token out of it.
    if step[4] and not math.isclose(rate, _number(step[4]), rel_tol=1e-4, abs_tol=0.01):
        rate = _number(step[4])
    found.samples(_PREFILL if is_prompt else _DECODING, "1/s", [rate], case)
    found.samples("prompt_tokens" if is_prompt else "generated_tokens", "count", [tokens], case)


def _number(figure: str) -> float:
    return float(figure.replace(",", "."))


FORMAT = Format("llama-perf", ("eval time =", " t/s | Generation: "), read)
