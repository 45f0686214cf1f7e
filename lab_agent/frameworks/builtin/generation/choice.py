"""Decides whether a test generates tokens, or times one pass."""

from collections.abc import Sequence

from benchmark.core.errors import UserError
from benchmark.core.results.metrics import metric_name
from benchmark.core.results.tokens import LENGTHS
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks.builtin.adapter import Adapter
from lab_agent.frameworks.builtin.generation.workload import TOKENS, GenerationWorkload
from lab_agent.frameworks.builtin.settings import Settings
from lab_agent.frameworks.builtin.workload import OnePass, Workload, what_is_given
from lab_agent.frameworks.inputs.decoder import Decoder, NoDecoder, takes_cache
from lab_agent.frameworks.inputs.feed import Given, find_tensor
from lab_agent.frameworks.inputs.signature import Input, Signature
from lab_agent.frameworks.runner import Site


def choose_workload(
    site: Site, settings: Settings, adapter: Adapter, signature: Signature, twin: Sequence[Input]
) -> Workload:
    inputs = signature.inputs
    given = what_is_given(site, settings.sizes)
    try:
        decoder = adapter.decoder(site.source(settings.runtime.model), signature)
    except NoDecoder as cause:
        reason = str(cause)
        is_expected_to_generate = takes_cache(signature)
    else:
        reason = _reason_for_one_pass(site, inputs, decoder, given)
        is_expected_to_generate = True
        if not reason:
            return GenerationWorkload(site, settings, signature, decoder, given, twin)

    # The model or the spec may have a use of its own for such a name.
    used = {*_size_names(inputs), *placeholders_in(site.cell)}
    for name in settings.generation.lengths:
        if name not in used:
            raise UserError(f"{name} is for generating tokens, which cannot be done: {reason}.")

    workload = OnePass(site, settings, signature, given, twin)
    if is_expected_to_generate:
        note = f"One pass is timed, and no tokens are generated, since {reason}."
        workload.conditions["generation_note"] = note
    return workload


def _reason_for_one_pass(
    site: Site, inputs: Sequence[Input], decoder: Decoder, given: Given
) -> str:
    """What the test asks that only a single pass of the decoder can answer, if anything."""
    sizes = _size_names(inputs) & given.possible_sizes.keys()
    for key in [*given.sizes, *sorted(sizes)]:
        if key not in LENGTHS:
            return f"the test sets {key}"
    names = [declared.name for declared in inputs]
    for key in [*given.files, *given.values]:
        if find_tensor(key, names, "input") != decoder.tokens.input.name:
            return f"the test gives the input {key}"
    test = site.cell.test
    for key in [*test.golden, *test.output_files]:
        if key != TOKENS:
            return f"the test asks for the output {key}"
    for name in [*test.budget, test.primary_metric]:
        if metric_name(name) == "latency":
            return "the test gates on latency"
    return ""


def _size_names(inputs: Sequence[Input]) -> set[str]:
    names = set()
    for declared in inputs:
        names.add(declared.name)
        names.update(dim for dim in declared.dims if isinstance(dim, str))
    return names
