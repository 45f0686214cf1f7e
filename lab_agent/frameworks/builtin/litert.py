"""The adapter of LiteRT."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Measurement
from benchmark.graphs.graph import Graph
from benchmark.graphs.readers import read_graph
from lab_agent.frameworks.builtin.adapter import Adapter, ProfiledPass, Program, describe_units
from lab_agent.frameworks.builtin.litert_profile import read_profile
from lab_agent.frameworks.builtin.native_program import native_program
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import LiteRtSettings
from lab_agent.frameworks.inputs.signature import Signature
from lab_agent.frameworks.runner import Site

# Other inputs would not help with these.
_BEYOND_THE_RUNNER = ("custom op", "TensorFlow op", "depends on the data", "holds strings")


class LiteRt(Adapter):
    name = "litert"

    def __init__(self, site: Site, settings: LiteRtSettings) -> None:
        self._site = site
        self._settings = settings

    def program(self) -> Program:
        accelerator = self._settings.accelerator
        gpu = accelerator == "gpu"
        program = native_program(self._site, self.name, self._settings.library, gpu)
        return replace(program, options=["--accelerator", accelerator])

    def read_signature(self, model: Path) -> Signature | None:
        # Its schema takes 40 ms to load, which the other runtimes need not wait for.
        from lab_agent.frameworks.model_files.tflite import read_signature

        return read_signature(model)

    def advice(self, line: str) -> str:
        if any(cause in line for cause in _BEYOND_THE_RUNNER):
            return "Give a benchmark_model that can run it with --program."
        accelerator = self._settings.accelerator
        # Before 2.4, a missing accelerator fails the load with a cause that does not name it.
        if accelerator != "cpu" and line.startswith("LiteRT cannot load"):
            return f"To see whether the {accelerator} is the cause, try --set accelerator=cpu."
        return ""

    def conditions(self, report: Report) -> dict[str, Scalar]:
        asked = self._settings.accelerator
        counts: Counter[str] = Counter()
        for unit in report.units:
            counts[unit.name] += unit.operators or 0
        if asked != "cpu" and not counts[asked]:
            raise UserError(
                f"The {asked} took no operator of the model, which would run on the cpu. Look for "
                "LiteRT's reason in the job's log, and list any library that it lacks in "
                "model.libraries."
            )
        used = dict((+counts).most_common())
        return {"compute_units": describe_units(used or {"cpu": None})}

    def operators(self, profile: Path) -> list[Measurement]:
        try:
            graph = read_graph(self._site.source(self._settings.model), "tflite")
        except UserError:
            # It is too large to draw, so its operators need no nodes.
            graph = Graph(())
        return [operator.times for operator in read_profile(profile, graph)]

    def explain(self, profile: Path, shown: ProfiledPass) -> dict[str, OperatorFacts]:
        # As in `read_signature`.
        from benchmark.graphs.explaining.tflite import node_facts, read_network

        model = self._site.source(self._settings.model)
        graph = read_graph(model, "tflite")
        network = read_network(model, graph, shown.inputs)
        facts = {}
        for operator in read_profile(profile, graph):
            if operator.node is None:
                found = OperatorFacts(multiply_adds=None if operator.may_multiply else 0)
            else:
                found = node_facts(network, operator.node)
            unit = {"compute_unit": operator.compute_unit(self._settings.accelerator)}
            facts[operator.times.type] = found.model_copy(update=unit)
        return facts
