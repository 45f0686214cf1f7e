"""What is known of one cell's launches besides their samples, and the batch that they make together."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.errors import UserError, explain
from benchmark.core.fields import Scalar
from benchmark.core.jobs.params import DIMENSION, measuring_settings, work_params
from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import Measurement, Subject, pool
from benchmark.core.results.result import MaybeSide
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import is_url
from lab_agent.execution.builds import build_files, model_hash
from lab_agent.frameworks.recipe import Recipe
from lab_agent.launch.context import JobContext

_MOST_DIMENSIONS = 20


S = TypeVar("S", bound=Subject)


def with_params(subject: S, params: Mapping[str, Scalar]) -> S:
    """Its own parameters come first, and keep their values."""
    added = {name: value for name, value in params.items() if name not in subject.params}
    return subject.model_copy(update={"params": subject.params | added})


class Record:
    def __init__(self, context: JobContext, cell: Cell, recipe: Recipe, side: MaybeSide) -> None:
        self._context = context
        self._cell = cell
        self._recipe = recipe
        self._side = side
        facts = context.device.info.facts
        self.conditions: dict[str, Scalar] = {
            "os": f"{facts.os} {facts.os_version}".strip(),
            "build": facts.build,
        }
        if settings := measuring_settings(cell):
            self.conditions["settings"] = settings
        if cell.test.statistics:
            self.conditions["statistics"] = ",".join(cell.test.statistics)
        self._dimensions: dict[str, Scalar] = {}
        self.command = ""
        # Where the last launch's files lie on the host, by name.
        self.artifacts: dict[str, Path] = {}

    @property
    def params(self) -> dict[str, Scalar]:
        """What tells this work from other work on the same model, besides the matrix."""
        dimensions = dict(list(self._dimensions.items())[:_MOST_DIMENSIONS])
        return work_params(self._cell, self._recipe.reads, dimensions)

    def note(self, conditions: Mapping[str, Scalar]) -> None:
        """Take in a launch's conditions, as Launch.conditions describes."""
        for key, value in conditions.items():
            if key.startswith(DIMENSION):
                self._dimensions[key] = value
            elif not (
                self.conditions.get(key) is True
                or (key.endswith("_before") and key in self.conditions)
            ):
                self.conditions[key] = value

    def named(self, measurements: Iterable[Measurement]) -> list[Measurement]:
        """The measurements as this cell's. What the output itself tells apart stays apart."""
        cell, measurements = self._cell, list(measurements)
        several_nets = len({measurement.net_name for measurement in measurements} - {""}) > 1

        def identifier(measurement: Measurement) -> str:
            net = measurement.net_name if several_nets else ""
            return "/".join(filter(None, [cell.test.identifier, net, measurement.identifier]))

        return [
            measurement.model_copy(
                update={
                    "identifier": identifier(measurement),
                    "net_name": cell.model.name,
                    "params": measurement.params | cell.params,
                    "better": cell.test.declared_direction(measurement.metric)
                    or measurement.better,
                }
            )
            for measurement in measurements
        ]

    def store(self, measurements: Iterable[Measurement]) -> list[Measurement]:
        """Pool the launches' measurements, and hand them to the recorder with the artifacts."""
        model, info = self._cell.model, self._context.device.info
        model_files = {
            name: sha256
            for entry in model.files.values()
            for name, sha256 in entry.contents.items()
        }
        graph, graph_format = self._recipe.graph or ("", "")
        hashes = model_files | self._keep_artifacts(graph)
        if not (pooled := pool(measurements)):
            return []
        params = self.params
        pooled = [with_params(found, params) for found in pooled]
        for file in build_files(self._context, self._cell):
            self.conditions |= file.as_conditions()
        try:
            batch = Batch(
                key=uuid.uuid4().hex,
                device=info.kind,
                device_hash=info.hash,
                time=datetime.now(UTC),
                framework=self._recipe.framework,
                group=model.group,
                model_hash=model_hash(self._cell),
                side=self._side,
                command=self.command[: limits.TEXT_LENGTH],
                conditions=self.conditions,
                graph=hashes.get(graph),
                graph_format=graph_format if graph in hashes else "",
                results=pooled,
            )
        except ValidationError as error:
            raise UserError(f"Its results cannot be stored: {explain(error)}") from None
        self._context.recorder.store(batch)
        return pooled

    def _keep_artifacts(self, graph: str) -> dict[str, str]:
        """Gives their hashes, by name."""
        paths = {name: path for name, path in self.artifacts.items() if path.exists()}
        # The server has never seen a model that the agent downloaded from elsewhere, and needs it to draw the graph.
        for entry in self._cell.model.files.values():
            if entry.filename == graph and entry.sha256 and is_url(entry.location):
                paths[graph] = self._context.fetch(entry.sha256)
        test = self._cell.label.replace("/", "_").strip(". ")[:200] or "test"
        folder = f"{test}/{self._side}" if self._side else test
        return {
            name: self._context.recorder.keep(f"{folder}/{name}", path)
            for name, path in paths.items()
        }
