"""What is known of a profiled run of ONNX Runtime. Unlike `onnx.py`, it is quick to import."""

from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from benchmark.core.fields import Message
from benchmark.core.results.facts import OperatorFacts, TensorType

FACTS_BY_NAME = TypeAdapter(dict[str, OperatorFacts], config=ConfigDict(defer_build=True))


class ProfiledOperator(Message):
    op_type: str
    outputs: list[TensorType]


class OnnxRun(Message):
    model: Path
    # The runtime cannot save a graph of which a provider has compiled a part.
    optimized: Path | None
    inputs: dict[str, TensorType]
    operators: dict[str, ProfiledOperator]
