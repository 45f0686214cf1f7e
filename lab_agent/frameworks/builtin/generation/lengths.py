"""Chooses a generation's lengths, and refuses those that the model or the device cannot hold."""

import math

import numpy as np

from benchmark.core.errors import UserError
from benchmark.core.results.tokens import Lengths
from benchmark.core.units import format_quantity
from lab_agent.frameworks.builtin.settings import LENGTH_LIMIT, GenerationSettings
from lab_agent.frameworks.inputs.decoder import Decoder
from lab_agent.frameworks.runner import Site
from lab_agent.frameworks.token_limits import (
    ANYWAY,
    DEFAULT_GENERATED,
    DEFAULT_PROMPT,
    refuse_long_context,
)


def choose_lengths(
    site: Site, settings: GenerationSettings, decoder: Decoder, given_tokens: int | None
) -> Lengths:
    """`given_tokens` is how many the user's data holds, if there is any."""
    longest, source = _longest_context(settings, decoder)
    prompt, generated = _default_lengths(longest)
    asked = settings.lengths
    depth = asked.get("context_depth", 0)
    if given_tokens:
        prompt = max(given_tokens - depth, 1)
    prompt = asked.get("prompt_tokens", prompt)
    lengths = Lengths(prompt, asked.get("generated_tokens", generated), depth)

    if given_tokens and given_tokens < depth + prompt:
        raise UserError(
            f"{decoder.tokens.input.name} holds {given_tokens:,} tokens, but context_depth and "
            f"prompt_tokens take {depth + prompt:,}. Give more, or lower those."
        )
    if not settings.checks_limits:
        return lengths
    refuse_long_context(lengths.context, longest, source)
    _refuse_large_cache(site, decoder, lengths.context)
    return lengths


def _longest_context(settings: GenerationSettings, decoder: Decoder) -> tuple[int | None, str]:
    """The lower of the file's limit and the stated one, and which that is."""
    stated = settings.longest_context
    if stated and stated < (decoder.longest_context or math.inf):
        return stated, f"the model's {LENGTH_LIMIT}"
    return decoder.longest_context, "the model"


def _default_lengths(longest: int | None) -> tuple[int, int]:
    """They follow the model alone, so that a sweep of one length keeps the other."""
    prompt = DEFAULT_PROMPT
    generated = DEFAULT_GENERATED
    while longest and prompt + generated > longest and generated > 1:
        prompt //= 2
        generated //= 2
    return prompt, generated


def _refuse_large_cache(site: Site, decoder: Decoder, context: int) -> None:
    device = site.context.device.info
    memory = device.facts.memory
    cache = 0
    for port in decoder.caches:
        count = math.prod(port.cache_shape(context))
        cache += count * np.dtype(port.input.dtype).itemsize
    weights = sum(file.path.stat().st_size for file in site.model_files())
    if memory and weights + cache > memory:
        raise UserError(
            f"The model takes {format_quantity(weights, 'B')} and its cache of "
            f"{context:,} tokens {format_quantity(cache, 'B')}, but {device.kind} has "
            f"{format_quantity(memory, 'B')} of memory. Shorten the context. {ANYWAY}"
        )
