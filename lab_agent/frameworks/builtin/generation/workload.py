"""What the program on the device is given in order to generate tokens, and what it gives back."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.jobs.params import DIMENSION
from benchmark.core.results.facts import TensorType
from benchmark.core.results.measurement import Measurement
from benchmark.core.verdicts.stopping import MOST_PAIRS
from lab_agent.frameworks.builtin.adapter import ProfiledPass
from lab_agent.frameworks.builtin.generation.lengths import choose_lengths
from lab_agent.frameworks.builtin.generation.results import (
    DECODING_PART,
    generation_measurements,
    operators_by_part,
)
from lab_agent.frameworks.builtin.outputs import Outputs
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import Settings
from lab_agent.frameworks.builtin.tensor_files import TensorFile
from lab_agent.frameworks.builtin.workload import Workload
from lab_agent.frameworks.inputs.decoder import Decoder, Port, Role
from lab_agent.frameworks.inputs.feed import Given, fixed_sizes, make_feed
from lab_agent.frameworks.inputs.signature import Input, Output, Signature
from lab_agent.frameworks.inputs.tensors import Tensor, refusing, write_tensor
from lab_agent.frameworks.runner import Site, Task

# The name under which a test asks for the generated tokens, as for an output.
TOKENS = "tokens"
# A profile has an event for each operator of each step, and a decoder has thousands of operators.
_MOST_PROFILED_TOKENS = 3
# The program holds the steps of each, in memory that counts towards the model's peak.
_SUSTAINED_GENERATIONS = 2_000
_FLAGS = {
    Role.TOKENS: "--tokens",
    Role.CACHE: "--cache",
    Role.POSITIONS: "--positions",
    Role.MASK: "--mask",
    Role.CACHE_FLAG: "--cache-flag",
}


class GenerationWorkload(Workload):
    """A run is one generation."""

    # It is many passes.
    usual_warmup = 1

    def __init__(
        self,
        site: Site,
        settings: Settings,
        signature: Signature,
        decoder: Decoder,
        given: Given,
        twin: Sequence[Input],
    ) -> None:
        outputs = _Generated(site, signature.outputs, settings.golden_files, decoder.tokens.output)
        super().__init__(site, outputs)
        self.can_profile = decoder.is_stepped
        self._decoder = decoder

        data = _token_data(decoder, given)
        (sized,) = fixed_sizes([_token_input(decoder, "length")], data)
        given_tokens = sized.sizes[1]
        self._lengths = choose_lengths(site, settings.generation, decoder, given_tokens)
        read_tokens = self._lengths.context_depth + self._lengths.prompt_tokens

        declared = _token_input(decoder, given_tokens or read_tokens)
        feed = make_feed([declared], data, twin, site.context.device.info.facts.memory)
        _refuse_unknown_tokens(declared, feed.tensors[declared.name])
        # They are repeated to fill the context, for a forced generation.
        self._bind_ports(np.resize(feed.tensors[declared.name], (1, self._lengths.context)))

        self.conditions |= feed.conditions
        # The other inputs differ between exports of one model, and do not change its work.
        self.conditions["inputs"] = str(_token_input(decoder, read_tokens))
        for name, count in self._lengths.params.items():
            self.conditions[DIMENSION + name] = count

    def options(self, task: Task) -> list[str]:
        options = [*super().options(task), *self._decoder.options]
        options += ["--prompt-tokens", str(self._lengths.prompt_tokens)]
        options += ["--generated-tokens", str(self._generated_in(task))]
        options += ["--context-depth", str(self._lengths.context_depth)]
        # Once two models have chosen different tokens, their logits have nothing in common.
        if task == Task.REHEARSE and self._decoder.is_stepped:
            options.append("--forced")
        return options

    def sustained_runs(self) -> int:
        return min(super().sustained_runs(), _SUSTAINED_GENERATIONS)

    def measurements(self, report: Report) -> list[Measurement]:
        return generation_measurements(report, self._lengths, self._most_samples())

    def operators(self, profiled: Sequence[Measurement], runs: int) -> list[Measurement]:
        return operators_by_part(profiled, runs, self._generated_in(Task.PROFILE))

    def profiled_pass(self, part: str) -> ProfiledPass:
        """Of the last generation: the prompt's step, or the middle one of decoding."""
        generated = self._generated_in(Task.PROFILE)
        step = 0
        new = self._lengths.prompt_tokens
        cached = self._lengths.context_depth
        if part == DECODING_PART:
            step = (1 + generated) // 2
            cached += new + step - 1
            new = 1
        inputs = {}
        for port in self._decoder.ports:
            shape = port.step_shape(new, cached)
            inputs[port.input.name] = TensorType(dtype=port.input.dtype, shape=shape)
        return ProfiledPass(inputs, from_end=1 + generated - step)

    def compared_inputs(self) -> Mapping[str, TensorFile]:
        name = self._decoder.tokens.input.name
        return {name: self.inputs[name]}

    def advice(self) -> str:
        return f"It was to generate up to a context of {self._lengths.context:,} tokens."

    def _most_samples(self) -> int:
        """Of one launch. Those of all the launches are stored as one result."""
        cell = self._site.cell
        is_compared = bool(self._site.subfolder)
        most = limits.SAMPLES_PER_RESULT // (MOST_PAIRS if is_compared else cell.launches)
        return min(most, limits.SUSTAINED_SAMPLES) if cell.duration else most

    def _bind_ports(self, tokens: Tensor) -> None:
        for port in self._decoder.ports:
            role = []
            if port.role in _FLAGS and self._decoder.is_stepped:
                role.append(_FLAGS[port.role])
            if port.output is not None:
                role.append(str(port.output))
            self._bind(port.input, _values(port, tokens), role)

    def _generated_in(self, task: Task) -> int:
        count = self._lengths.generated_tokens
        if task == Task.PROFILE:
            return min(count, _MOST_PROFILED_TOKENS)
        return count


class _Generated(Outputs):
    """A test may want the tokens, and a rehearsal takes the logits of the last step."""

    def __init__(
        self,
        site: Site,
        declared: Sequence[Output],
        golden_files: Mapping[str, str],
        logits: int | None,
    ) -> None:
        super().__init__(site, declared, golden_files)
        # The cache is large, and its layout differs between exports.
        self._numeric = [] if logits is None else [logits]

    def options_for_wanted(self) -> list[str]:
        return []

    def write_wanted(self, report: Report) -> None:
        for name in self._wanted_files().values():
            with refusing(f"The tokens cannot be written to {PurePosixPath(name).name}"):
                write_tensor(self._site.new_file(name), np.array([report.tokens], np.int64))

    def conditions(self, report: Report) -> dict[str, Scalar]:
        return {}


def _token_input(decoder: Decoder, length: int | str) -> Input:
    declared = decoder.tokens.input
    return Input(declared.name, declared.dtype, [1, length], table=declared.table)


def _token_data(decoder: Decoder, given: Given) -> Given:
    """Data for any other input would have made it one pass, so what was given is the tokens."""
    name = decoder.tokens.input.name
    files = dict(zip([name], given.files.values(), strict=False))
    values = dict(zip([name], given.values.values(), strict=False))
    return Given({}, {}, files, values)


def _refuse_unknown_tokens(declared: Input, tokens: Tensor) -> None:
    if not declared.table:
        return
    unknown = tokens[(tokens < 0) | (tokens >= declared.table)]
    if unknown.size:
        raise UserError(
            f"{declared.name} holds the token {unknown[0]}, but the model's are 0 to "
            f"{declared.table - 1}. Use the model's own tokenizer."
        )


def _values(port: Port, tokens: Tensor) -> Tensor:
    """As if one step read all the tokens. The program takes each step's part."""
    shape = port.step_shape(tokens.size, cached=0)
    dtype = port.input.dtype
    match port.role:
        case Role.TOKENS:
            return tokens
        case Role.POSITIONS:
            return np.arange(tokens.size, dtype=dtype).reshape(shape)
        case Role.CACHE:
            return np.zeros(shape, dtype)
        case Role.MASK | Role.CACHE_FLAG | Role.KEPT_LOGITS:
            return np.ones(shape, dtype)
