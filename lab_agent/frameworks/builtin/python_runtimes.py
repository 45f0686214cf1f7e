"""The adapters of the runtimes that only Python can drive: OpenCV for Caffe, and ExecuTorch."""

import json
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Measurement
from lab_agent.devices.base import LocalFile
from lab_agent.frameworks import harness
from lab_agent.frameworks.builtin.adapter import (
    Adapter,
    ProfiledPass,
    Program,
    describe_units,
    operator_times,
)
from lab_agent.frameworks.builtin.executorch_profile import read_operators
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import FOLDER, CaffeSettings, ExecuTorchSettings
from lab_agent.frameworks.inputs.decoder import Decoder, NoDecoder, Port, Role
from lab_agent.frameworks.inputs.signature import Input, Signature
from lab_agent.frameworks.model_files.executorch import read_language_model, read_signature
from lab_agent.frameworks.runner import Site

_ON_THE_CPU = describe_units({"cpu": None})


class Caffe(Adapter):
    name = "opencv"

    def __init__(self, site: Site, settings: CaffeSettings) -> None:
        self._site = site
        self._settings = settings

    def program(self) -> Program:
        options = []
        if self._settings.weights:
            options.append(f"--weights={self._site.name_of(self._settings.weights)}")
        return _harness(self._site, self._settings.python, "caffe", options)

    def conditions(self, report: Report) -> dict[str, Scalar]:
        conditions: dict[str, Scalar] = {"compute_units": _ON_THE_CPU}
        if not self._settings.weights:
            note = "No .caffemodel was given, so the net ran with made-up weights."
            conditions["weights_note"] = note
        return conditions

    def operators(self, profile: Path) -> list[Measurement]:
        layers = json.loads(profile.read_bytes())
        return [operator_times(layer["name"], layer["op_type"], layer["times"]) for layer in layers]


class ExecuTorch(Adapter):
    name = "executorch"

    def __init__(self, site: Site, settings: ExecuTorchSettings) -> None:
        self._site = site
        self._settings = settings

    def program(self) -> Program:
        options = [f"--method={self._settings.method}"]
        return _harness(self._site, self._settings.python, "executorch", options)

    def read_signature(self, model: Path) -> Signature | None:
        return read_signature(model, self._settings.method)

    def decoder(self, model: Path, signature: Signature) -> Decoder:
        found = read_language_model(model)
        if not found:
            raise NoDecoder(
                "the model lacks the method get_max_seq_len of the LLM runner's exports"
            )
        if self._settings.method != "forward":
            raise NoDecoder("the LLM runner runs only the method forward")
        tokens = Input("input0", "int64", [1, ""], table=found.vocabulary)
        # The runner keeps a place for the last token too, which no step reads.
        longest = found.longest_context - 1
        options = [f"--vocabulary={found.vocabulary}"]
        return Decoder([Port(tokens, Role.TOKENS)], longest, options)

    def conditions(self, report: Report) -> dict[str, Scalar]:
        return {"compute_units": _ON_THE_CPU}

    def operators(self, profile: Path) -> list[Measurement]:
        operators = read_operators(profile.read_bytes())
        return [operator_times(found.name, found.op_type, found.times) for found in operators]

    def explain(self, profile: Path, shown: ProfiledPass) -> dict[str, OperatorFacts]:
        """A program keeps no names of the model's, and its profile no shapes."""
        facts = {}
        for operator in read_operators(profile.read_bytes()):
            unit = "cpu (delegate)" if operator.delegated else "cpu"
            facts[operator.name] = OperatorFacts(compute_unit=unit)
        return facts


def _harness(site: Site, python: str, runtime: str, options: list[str]) -> Program:
    device = site.context.device
    interpreter = python or device.python
    if not interpreter:
        raise UserError(
            f"{device.info.kind} has no Python for a built-in runner. Give a binary with --program."
        )
    sources = sorted(Path(harness.__file__).parent.glob("*.py"))
    files = [LocalFile(f"{FOLDER}/{path.name}", path) for path in sources]
    return Program([interpreter, "-Bm", FOLDER, runtime], files, kind="python", options=options)
