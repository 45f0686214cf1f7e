"""The adapter of ONNX Runtime."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Measurement
from benchmark.graphs.explaining.onnx_run import OnnxRun
from benchmark.parsers import parse
from lab_agent.frameworks.builtin import onnx_events
from lab_agent.frameworks.builtin.adapter import Adapter, ProfiledPass, Program, describe_units
from lab_agent.frameworks.builtin.native_program import native_program
from lab_agent.frameworks.builtin.onnx_facts import explain_apart, read_events
from lab_agent.frameworks.builtin.onnx_providers import Provider, short_name
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import FOLDER, GRAPH, OnnxRuntimeSettings
from lab_agent.frameworks.inputs.decoder import Decoder, find_decoder
from lab_agent.frameworks.inputs.signature import Signature
from lab_agent.frameworks.model_files.onnx import read_signature
from lab_agent.frameworks.model_files.onnx_edits import bare_graph, with_seeds
from lab_agent.frameworks.runner import Site
from lab_agent.runtimes.catalog import release_numbers

_OPTIMIZED = f"{FOLDER}/optimized.onnx"
# From this release on, the runtime says which provider has each operator of an .onnx file.
_COUNTS_SINCE = (1, 24)
_CPU = "CPUExecutionProvider"
_OPERATOR_EVENT = re.compile(r'"name" *: *("[^\n]*?_kernel_time").*"provider" *: *"(\w+)"')


class OnnxRuntime(Adapter):
    name = "onnxruntime"
    resizes_inputs = False

    def __init__(self, site: Site, settings: OnnxRuntimeSettings) -> None:
        self._site = site
        self._settings = settings
        # By provider, the operators of the last profile.
        self._profiled: Counter[str] = Counter()

    @cached_property
    def _provider(self) -> Provider:
        return self._settings.provider.on(self._site.context.device.info.facts.os)

    def program(self) -> Program:
        options = ["--provider", self._provider.name]
        for key, value in self._provider.options.items():
            options += ["--provider-option", f"{key}={value}"]
        program = native_program(self._site, self.name, self._settings.library, gpu=False)
        return replace(program, options=options)

    def read_signature(self, model: Path) -> Signature | None:
        return read_signature(model)

    def decoder(self, model: Path, signature: Signature) -> Decoder:
        return find_decoder(signature)

    def edited_model(self, model: Path) -> bytes | None:
        return with_seeds(model)

    def must_profile_first(self, model_was_read: bool, version: str) -> bool:
        is_counted = model_was_read and release_numbers(version) >= _COUNTS_SINCE
        return self._provider.name != "cpu" and not is_counted

    def advice(self, line: str) -> str:
        if "has no provider" in line:
            return "Give a build that has it with --set runtime_library=FILE."
        return ""

    def profile_options(self) -> list[str]:
        return ["--optimized-model", _OPTIMIZED]

    def conditions(self, report: Report) -> dict[str, Scalar]:
        provider = self._provider
        used = self._operators_by_provider(report)
        if provider.name != "cpu" and provider.name not in {short_name(name) for name in used}:
            raise UserError(
                f"{_full_name(provider.name, report)} took no operator of the model, which would "
                f"run on {', '.join(sorted(used))}. Check that the provider's libraries are "
                "installed and that it supports the model."
            )
        by_unit = {self._unit_name(name): count for name, count in used.items()}
        conditions: dict[str, Scalar] = {
            "provider": ", ".join(sorted(used)),
            "compute_units": describe_units(by_unit),
        }
        if provider.only_queues:
            cause = f"the runtime times only the queueing of {provider.name}'s work"
            conditions["operators_note"] = f"No operator times stored: {cause}."
        return conditions

    def operators(self, profile: Path) -> list[Measurement]:
        text = profile.read_text(encoding="utf-8", errors="replace")
        providers = dict(_OPERATOR_EVENT.findall(text))
        self._profiled = Counter(providers.values())
        parsed = parse(text, "onnxruntime-profile")
        operators = [found for found in parsed.measurements if found.scope == "operator"]
        self._keep_graph(operators)
        if self._provider.only_queues:
            return []
        self.last_run = onnx_events.last_run(text)
        return operators

    def explain(self, profile: Path, shown: ProfiledPass) -> dict[str, OperatorFacts]:
        with profile.open(encoding="utf-8", errors="replace") as lines:
            events = read_events(lines, shown.from_end)
        model = self._settings.model
        explained = {}
        # An .ort file has been optimised already, and ONNX cannot read it.
        if not self._site.name_of(model).lower().endswith(".ort"):
            run = OnnxRun(
                model=self._site.source(model),
                optimized=self._site.pull(GRAPH),
                inputs=dict(shown.inputs),
                operators={name: event.as_operator() for name, event in events.items()},
            )
            explained = explain_apart(self._site, run)
        facts = {}
        for name, event in events.items():
            found = event.true_of_every_run(explained.get(name) or event.as_facts())
            facts[name] = found.model_copy(update={"compute_unit": self._unit_name(event.provider)})
        return facts

    def _keep_graph(self, operators: Sequence[Measurement]) -> None:
        optimized = self._site.pull(_OPTIMIZED)
        if optimized:
            names = [(operator.type, operator.op_type) for operator in operators]
            self._site.new_file(GRAPH).write_bytes(bare_graph(optimized, names))

    def _operators_by_provider(self, report: Report) -> Mapping[str, int | None]:
        if all(unit.operators is not None for unit in report.units):
            counted = {unit.name: unit.operators for unit in report.units if unit.operators}
            return counted or {_CPU: None}
        # Another provider is believed only once a profile has shown it at work.
        return self._profiled or {_CPU: None}

    def _unit_name(self, provider: str) -> str:
        """Such as "cpu", "npu (qnn)", or "nnapi" where the unit is not known."""
        name = short_name(provider)
        if name == self._provider.name and name != "cpu" and self._provider.unit:
            return f"{self._provider.unit} ({name})"
        return name


def _full_name(provider: str, report: Report) -> str:
    for unit in report.units:
        if short_name(unit.name) == provider:
            return unit.name
    return f"{provider.capitalize()}ExecutionProvider"
