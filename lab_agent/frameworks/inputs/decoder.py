"""Recognises a decoder with a key-value cache by its inputs and outputs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from lab_agent.frameworks.inputs.signature import Input, Signature

_LOGITS = "logits"
# As in past_key_values.0.key, past_0 or past_conv.0.
_PAST = re.compile(r"past(?:_key_values)?(?=[._])")
_PRESENT = ("present", "present_key_values")


class Role(Enum):
    """How a generation fills an input at each step."""

    TOKENS = auto()
    POSITIONS = auto()
    MASK = auto()
    CACHE_FLAG = auto()
    CACHE = auto()
    # For how many of the step's last tokens the model gives logits.
    KEPT_LOGITS = auto()


_ROLES = {
    "input_ids": Role.TOKENS,
    "position_ids": Role.POSITIONS,
    "attention_mask": Role.MASK,
    "use_cache_branch": Role.CACHE_FLAG,
    "num_logits_to_keep": Role.KEPT_LOGITS,
    "logits_to_keep": Role.KEPT_LOGITS,
}


@dataclass(frozen=True)
class Port:
    input: Input
    role: Role
    # The position of the output that feeds it: the logits for tokens, or a cache's next state.
    output: int | None = None

    def cache_shape(self, tokens: int) -> list[int]:
        """For one sequence."""
        shape = []
        for axis, dim in enumerate(self.input.dims):
            if isinstance(dim, int):
                shape.append(dim)
            elif _is_batch(axis, dim):
                shape.append(1)
            else:
                shape.append(tokens)
        return shape

    def step_shape(self, new: int, cached: int) -> list[int]:
        """In a step that reads `new` tokens after those in the cache."""
        match self.role:
            case Role.TOKENS | Role.POSITIONS:
                return [1, new]
            case Role.MASK:
                return [1, cached + new]
            case Role.CACHE:
                return self.cache_shape(cached)
            case Role.CACHE_FLAG | Role.KEPT_LOGITS:
                return [1] * len(self.input.dims)

    @property
    def grows(self) -> bool:
        return math.prod(self.cache_shape(1)) > math.prod(self.cache_shape(0))


@dataclass(frozen=True)
class Decoder:
    # In the order of the model's inputs.
    ports: Sequence[Port]
    # In tokens, if the model's file tells.
    longest_context: int | None = None
    # For the program on the device, beyond its inputs and the lengths.
    options: Sequence[str] = ()

    @property
    def is_stepped(self) -> bool:
        """False where the runtime has a loop of its own, which shows no logits and no operators."""
        return self.tokens.output is not None

    @property
    def tokens(self) -> Port:
        return next(port for port in self.ports if port.role == Role.TOKENS)

    @property
    def caches(self) -> list[Port]:
        return [port for port in self.ports if port.role == Role.CACHE]


class NoDecoder(Exception):
    """Its text says why, as a clause."""


def takes_cache(signature: Signature) -> bool:
    return any(_PAST.match(given.name) for given in signature.inputs)


def find_decoder(signature: Signature) -> Decoder:
    """By the names that Optimum, transformers.js and ONNX Runtime's own exporters give."""
    outputs = {output.name: position for position, output in enumerate(signature.outputs)}
    if "input_ids" not in [given.name for given in signature.inputs]:
        raise NoDecoder("the model takes no input_ids")
    if _LOGITS not in outputs:
        raise NoDecoder(f"the model gives no {_LOGITS}")
    ports = [_port(_completed(given, signature), outputs) for given in signature.inputs]
    if not any(port.role == Role.CACHE and port.grows for port in ports):
        raise NoDecoder("the model takes no key-value cache that can grow")

    limits = [signature.rotary_positions]
    limits += [port.input.table for port in ports if port.role == Role.POSITIONS]
    return Decoder(ports, min((limit for limit in limits if limit), default=None))


def _completed(given: Input, signature: Signature) -> Input:
    """With what only the rest of the model tells of it."""
    head_size = signature.head_sizes.get(given.name)
    if head_size and given.dims and isinstance(given.dims[-1], str):
        return replace(given, dims=[*given.dims[:-1], head_size])
    if _ROLES.get(given.name) == Role.TOKENS and not given.table:
        return replace(given, table=_vocabulary(signature))
    return given


def _vocabulary(signature: Signature) -> int | None:
    """The logits have a score for each token."""
    logits = next(output for output in signature.outputs if output.name == _LOGITS)
    match logits.dims:
        case [*_, int(tokens)] if tokens > 0:
            return tokens
    return None


def _port(given: Input, outputs: dict[str, int]) -> Port:
    role = _ROLES.get(given.name)
    if not role:
        return _cache_port(given, outputs)
    if role in (Role.CACHE_FLAG, Role.KEPT_LOGITS):
        return Port(given, role)
    if not _is_open_row(given):
        raise NoDecoder(f"the input {given} is not one sequence of any length")
    if role == Role.TOKENS:
        return Port(given, role, outputs[_LOGITS])
    return Port(given, role)


def _cache_port(given: Input, outputs: dict[str, int]) -> Port:
    past = _PAST.match(given.name)
    if not past:
        raise NoDecoder(f"the model also takes {given.name}")
    free = []
    for axis, dim in enumerate(given.dims):
        if isinstance(dim, str) and not _is_batch(axis, dim):
            free.append(dim)
    if len(free) > 1:
        raise NoDecoder(f"the cache {given} leaves more open than its length")
    for prefix in _PRESENT:
        present = prefix + given.name[past.end() :]
        if present in outputs:
            return Port(given, Role.CACHE, outputs[present])
    raise NoDecoder(f"the model gives no next state of {given.name}")


def _is_open_row(given: Input) -> bool:
    match given.dims:
        case [str() | 1, str()]:
            return True
    return False


def _is_batch(axis: int, dim: str) -> bool:
    # An axis such as `batch_size x num_heads` is more than the batch.
    return dim in ("batch", "batch_size") or (axis == 0 and " " not in dim)
