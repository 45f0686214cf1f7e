"""What is known of a cell's launches besides their samples, and the batch that they make."""

import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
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
from lab_agent.frameworks.recipe import Recipe
from lab_agent.launch.builds import build_files, files_by_name, model_hash
from lab_agent.launch.context import JobContext
from lab_agent.launch.recording import Recording

_MOST_DIMENSIONS = 20

S = TypeVar("S", bound=Subject)


def with_params(subject: S, params: Mapping[str, Scalar]) -> S:
    """Its own parameters come first, and keep their values."""
    joined = dict(subject.params)
    for name, value in params.items():
        joined.setdefault(name, value)
    return subject.model_copy(update={"params": joined})


class BatchBuilder:
    def __init__(self, context: JobContext, cell: Cell, recipe: Recipe, side: MaybeSide) -> None:
        self._context = context
        self._cell = cell
        self._recipe = recipe
        self._side = side
        self._dimensions: dict[str, Scalar] = {}
        self._skipped_lines = 0
        self.conditions = _first_conditions(context, cell)
        # What the output says has failed, beside the parts that gave results.
        self.failures: list[str] = []

        # The rest is of the last launch.
        self.command = ""
        self.recording = Recording()
        self.output_without_samples: str | None = None
        # Where its files lie on the host: the artifacts by name, and output_files by their keys.
        self.artifacts: dict[str, Path] = {}
        self.output_files: dict[str, Path] = {}

    @property
    def params(self) -> dict[str, Scalar]:
        """What tells this work from other work on the same model, besides the matrix."""
        dimensions = dict(islice(self._dimensions.items(), _MOST_DIMENSIONS))
        return work_params(self._cell, self._recipe.reads, dimensions)

    def note(self, conditions: Mapping[str, Scalar]) -> None:
        """Take in a launch's conditions.

        A flag stays set once it is set, and a name that ends in "_before" keeps its first value.
        Any other keeps its last.
        """
        for name, value in conditions.items():
            if name.startswith(DIMENSION):
                self._dimensions[name] = value
            elif name.endswith("_before"):
                self.conditions.setdefault(name, value)
            elif self.conditions.get(name) is not True:
                self.conditions[name] = value

    def note_skipped_lines(self, count: int) -> None:
        if not count:
            return
        self._skipped_lines += count
        note = f"Broken lines of the output were skipped: {self._skipped_lines:,}."
        self.conditions["output_note"] = note

    def named(self, measurements: Iterable[Measurement]) -> list[Measurement]:
        """The measurements as this cell's. What the output itself tells apart stays apart."""
        cell = self._cell
        measurements = list(measurements)
        nets = {measurement.net_name for measurement in measurements} - {""}
        named = []
        for measurement in measurements:
            net = measurement.net_name if len(nets) > 1 else ""
            parts = [cell.test.identifier, net, measurement.identifier]
            names = {
                "identifier": "/".join(part for part in parts if part),
                "net_name": cell.model.name,
                "params": measurement.params | cell.params,
                "better": cell.test.declared_direction(measurement.metric) or measurement.better,
            }
            named.append(measurement.model_copy(update=names))
        return named

    def store(self, measurements: Iterable[Measurement]) -> list[Measurement]:
        """Pool the launches' measurements, and hand them to the sink with the artifacts."""
        hashes = files_by_name(self._cell.model.files.values())
        hashes |= self._keep_artifacts()
        params = self.params
        results = [with_params(measurement, params) for measurement in pool(measurements)]
        if not results:
            return []
        for file in build_files(self._context, self._cell):
            self.conditions |= file.as_conditions()
        try:
            batch = self._batch(results, hashes)
        except ValidationError as error:
            raise UserError(f"Its results cannot be stored: {explain(error)}") from None
        self._context.sink.store(batch)
        return results

    def store_incomplete(self, measurements: Iterable[Measurement]) -> None:
        """After a failure. The launches that finished were measured well, and are kept."""
        self.conditions["incomplete"] = True
        # The failure is what the user must hear of, even if these cannot be stored either.
        with suppress(UserError):
            self.store(measurements)

    def _batch(self, results: list[Measurement], hashes: Mapping[str, str]) -> Batch:
        device = self._context.device.info
        graph_file, graph_format = self._recipe.graph or ("", "")
        return Batch(
            key=uuid.uuid4().hex,
            device=device.kind,
            device_hash=device.hash,
            time=datetime.now(UTC),
            framework=self._recipe.framework,
            group=self._cell.model.group,
            model_hash=model_hash(self._cell),
            side=self._side,
            command=self.command[: limits.TEXT_LENGTH],
            conditions=self.conditions,
            graph=hashes.get(graph_file),
            graph_format=graph_format if graph_file in hashes else "",
            timeline=self.recording.timeline(),
            results=results,
        )

    def _keep_artifacts(self) -> dict[str, str]:
        """Gives their hashes, by name."""
        paths = {}
        for name, path in self.artifacts.items():
            # A postprocess may have removed or replaced it.
            if self._context.checked(path).is_file():
                paths[name] = path
        # The server has never seen a model that the agent downloaded from elsewhere, and needs it
        # to draw the graph.
        graph_file, _ = self._recipe.graph or ("", "")
        for entry in self._cell.model.files.values():
            if entry.filename == graph_file and entry.sha256 and is_url(entry.location):
                paths[graph_file] = self._context.fetch(entry.sha256)

        folder = self._cell.label.replace("/", "_").strip(". ")[:200] or "test"
        if self._side:
            folder += f"/{self._side}"
        hashes = {}
        for name, path in paths.items():
            hashes[name] = self._context.sink.keep(f"{folder}/{name}", path)
        return hashes


def _first_conditions(context: JobContext, cell: Cell) -> dict[str, Scalar]:
    facts = context.device.info.facts
    conditions: dict[str, Scalar] = {
        "os": f"{facts.os} {facts.os_version}".strip(),
        "build": facts.build,
    }
    settings = measuring_settings(cell)
    if settings:
        conditions["settings"] = settings
    if cell.test.statistics:
        conditions["statistics"] = ",".join(cell.test.statistics)
    return conditions
