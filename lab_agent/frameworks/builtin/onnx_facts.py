"""Gathers what ONNX Runtime's profile says of each operator, and has their facts worked out."""

import os
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterable

from pydantic import AliasPath, BaseModel, Field, ValidationError

from benchmark.core.errors import UserError
from benchmark.core.results.facts import MOST_TENSORS, OperatorFacts, TensorType
from benchmark.graphs.explaining.onnx_run import FACTS_BY_NAME, OnnxRun, ProfiledOperator
from lab_agent.deadline import Expired
from lab_agent.devices.host.process import process_text
from lab_agent.frameworks.builtin.settings import FOLDER
from lab_agent.frameworks.runner import Site

_SECONDS = 60
_SUFFIX = "_kernel_time"
_NAME = re.compile(rf'"name" *: *"([^"]*){_SUFFIX}"')
_SHAPES = re.compile(r'"(?:in|out)put_type_shape" *: *\[(?:{[^}]*}[, ]*)*')
_DTYPES = {"float": "float32", "double": "float64"}

# Each tensor has one entry: its shape, under its type.
_Tensors = list[dict[str, list[int]]]


class Event(BaseModel):
    op_type: str = Field(validation_alias=AliasPath("args", "op_name"))
    provider: str = Field("", validation_alias=AliasPath("args", "provider"))
    # The weights that the runtime has packed are not among them.
    inputs: _Tensors = Field([], validation_alias=AliasPath("args", "input_type_shape"))
    outputs: _Tensors = Field([], validation_alias=AliasPath("args", "output_type_shape"))
    shapes_vary: bool = False

    def as_operator(self) -> ProfiledOperator:
        return ProfiledOperator(op_type=self.op_type, outputs=_types(self.outputs))

    def as_facts(self) -> OperatorFacts:
        """For an operator that no graph explains, such as a provider's partition."""
        inputs = _types(self.inputs)[:MOST_TENSORS]
        return OperatorFacts(inputs=inputs, outputs=_types(self.outputs)[:MOST_TENSORS])

    def true_of_every_run(self, facts: OperatorFacts) -> OperatorFacts:
        """An operator's time is that of many runs, so the shapes of one of them say nothing."""
        if not self.shapes_vary:
            return facts
        unknown: dict[str, object] = {"inputs": [], "outputs": [], "moved_bytes": None}
        if facts.multiply_adds:
            unknown["multiply_adds"] = None
        return facts.model_copy(update=unknown)


def _types(tensors: _Tensors) -> list[TensorType]:
    types = []
    for tensor in tensors:
        for dtype, shape in tensor.items():
            types.append(TensorType(dtype=_DTYPES.get(dtype, dtype.lower()), shape=shape))
    return types


def read_events(lines: Iterable[str], from_end: int | None) -> dict[str, Event]:
    """One for each operator: that of the pass `from_end`, or else the last, to stand for all."""
    last_lines: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=from_end or 1))
    shapes = defaultdict(set)
    for line in lines:
        name = _NAME.search(line)
        if not name:
            continue
        last_lines[name[1]].append(line)
        if not from_end:
            # The runtime writes an event's fields in any order.
            shapes[name[1]].add(frozenset(_SHAPES.findall(line)))

    events = {}
    for operator, kept in last_lines.items():
        try:
            events[operator] = Event.model_validate_json(kept[0].rstrip(",\r\n"))
        except ValidationError:
            continue
        events[operator].shapes_vary = len(shapes[operator]) > 1
    return events


def explain_apart(site: Site, run: OnnxRun) -> dict[str, OperatorFacts]:
    """In a process of its own: ONNX's inference is C++, which a model could crash or hold up."""
    asked = site.new_file(f"{FOLDER}/run.json")
    answer = site.new_file(f"{FOLDER}/facts.json")
    asked.write_text(run.model_dump_json(), encoding="utf-8")
    module = "benchmark.graphs.explaining.onnx"
    command = [sys.executable, "-P", "-m", module, str(asked), str(answer)]
    # With no limit on threads, importing numpy would start some that spin.
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    try:
        ended = process_text(command, site.context.deadline(_SECONDS), environment)
    except Expired:
        raise UserError(f"Reading its graph took more than {_SECONDS} s.") from None
    if ended.status:
        _, _, last_line = ended.stderr.strip().rpartition("\n")
        raise UserError(last_line or f"Reading its graph ended with status {ended.status}.")
    return FACTS_BY_NAME.validate_json(answer.read_bytes())
