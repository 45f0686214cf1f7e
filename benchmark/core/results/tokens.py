"""The metrics and params of a language model, which are the same whatever tool timed it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import Measurement

PREFILL = "prefill_tokens_per_second"
DECODING = "tokens_per_second"
# One rate for a prompt and a generation together, which says little about either.
COMBINED = "combined_tokens_per_second"
RATES = (PREFILL, DECODING, COMBINED)
FIRST_TOKEN = "time_to_first_token"
# One sample for each token after the first, from a runner that times them one by one.
BETWEEN_TOKENS = "time_between_tokens"
# From the start of the prompt to the last token.
GENERATE_TIME = "generate_time"
ENERGY_PER_TOKEN = "energy_per_token"
LENGTHS = ("prompt_tokens", "generated_tokens", "context_depth")

# llama-bench's names for its tests, which other tools have taken over. A job puts its own test's
# name in front, and llama-benchy adds the number of its clients.
_TEST = re.compile(
    r"(?:^|/)(?=pp|tg)(?:pp(\d{1,9}))?\+?(?:tg(\d{1,9}))?"
    r"(?: ?@ ?pp(\d{1,9}))?(?: ?@ ?d(\d{1,9}))?(?: \(c\d+\))?$"
)


@dataclass(frozen=True)
class Lengths:
    """The tokens that a test reads, generates, and has in its context before it is timed."""

    prompt_tokens: int = 0
    generated_tokens: int = 0
    context_depth: int = 0

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, test: str) -> Self:
        """From a name such as `pp512`, `pp512+tg128` or `tg128 @ d256`. Any other has none."""
        match = _TEST.search(test)
        if not match:
            return cls()
        prompt, generated, untimed_prompt, depth = (int(count) for count in match.groups("0"))
        return cls(prompt, generated, untimed_prompt + depth)

    @property
    def params(self) -> dict[str, int]:
        return {name: count for name, count in vars(self).items() if count}

    @property
    def context(self) -> int:
        """How many the model holds at the end."""
        return self.context_depth + self.prompt_tokens + self.generated_tokens

    @property
    def rate(self) -> str:
        """What the rate of the whole test is."""
        if not self.prompt_tokens:
            return DECODING
        if self.generated_tokens:
            return COMBINED
        return PREFILL


def with_own_rates(batch: Batch, measurements: list[Measurement]) -> list[Measurement]:
    """A spool or an `--out` folder of the first release calls each rate of llama-bench decoding."""
    if batch.conditions.get("framework") != "llama.cpp":
        return measurements
    # The first release gave none of these for llama.cpp.
    if any(result.metric in (PREFILL, COMBINED, "generated_tokens") for result in measurements):
        return measurements
    renamed = []
    for result in measurements:
        lengths = Lengths.of(result.identifier)
        if lengths.params and result.metric in (DECODING, "latency"):
            metric = lengths.rate if result.metric == DECODING else result.metric
            result = result.replace(metric=metric, params=lengths.params | result.params)
        renamed.append(result)
    return renamed
