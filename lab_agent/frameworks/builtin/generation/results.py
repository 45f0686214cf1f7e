"""What a launch that generated tokens has measured, with prefill and decoding apart.

Each of the two is a benchmark of its own within the test, as in llama-bench, and so has its own
operators, totals and verdict.
"""

from collections.abc import Sequence

import numpy as np

from benchmark.core.results.measurement import Measurement
from benchmark.core.results.tokens import (
    BETWEEN_TOKENS,
    DECODING,
    FIRST_TOKEN,
    GENERATE_TIME,
    PREFILL,
    Lengths,
)
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.inputs.tensors import Tensor

PREFILL_PART = "prefill"
DECODING_PART = "decoding"


def generation_measurements(report: Report, lengths: Lengths, most: int) -> list[Measurement]:
    """Those of the whole model, with at most `most` times between tokens.

    There is no `latency`, which is that of one pass.
    """
    measurements = [found for found in report.measurements() if found.metric != "latency"]
    if not report.latency:
        return measurements
    steps = np.array(report.steps)
    first_token = steps[:, 0]
    between = steps[:, 1:]
    found = [
        _samples(PREFILL_PART, FIRST_TOKEN, "us", first_token),
        _samples(PREFILL_PART, PREFILL, "1/s", lengths.prompt_tokens * 1e6 / first_token),
    ]
    if lengths.generated_tokens:
        rates = lengths.generated_tokens * 1e6 / between.sum(axis=1)
        found.append(_samples(DECODING_PART, DECODING, "1/s", rates))
        found.append(_samples(DECODING_PART, BETWEEN_TOKENS, "us", _thinned(between, most)))
    found.append(_samples("", GENERATE_TIME, "us", steps.sum(axis=1)))
    return found + measurements


def operators_by_part(
    operators: Sequence[Measurement], runs: int, generated: int
) -> list[Measurement]:
    """`operators` have a sample for each step. Those returned have one for each generation."""
    prefill = []
    decoding = []
    for operator in operators:
        # A profile that was cut short cannot tell which step a sample is of.
        if len(operator.values) < runs * (1 + generated):
            continue
        steps = _by_run(operator.values, runs, generated)
        prefill.append(_of_part(operator, PREFILL_PART, steps[:, 0]))
        if generated:
            decoding.append(_of_part(operator, DECODING_PART, np.median(steps[:, 1:], axis=1)))
    return prefill + decoding


def _thinned(between: Tensor, most: int) -> Tensor:
    """Each generation keeps as many. They are drawn at random, since a later token is slower."""
    runs, tokens = between.shape
    each = max(most // runs, 1)
    if tokens <= each:
        return between.ravel()
    shuffled = np.random.default_rng(0).permuted(between, axis=1)
    return shuffled[:, :each].ravel()


def _by_run(times: Sequence[float], runs: int, generated: int) -> Tensor:
    """A row for each timed generation: the prompt's step, and then those of decoding."""
    return np.array(times[-runs * (1 + generated) :]).reshape(runs, 1 + generated)


def _samples(part: str, metric: str, unit: str, values: Tensor) -> Measurement:
    return Measurement(identifier=part, metric=metric, unit=unit, values=values.tolist())


def _of_part(operator: Measurement, part: str, values: Tensor) -> Measurement:
    return operator.model_copy(update={"identifier": part, "values": values.tolist()})
