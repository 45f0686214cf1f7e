"""Has the program on the device write a model's outputs, and brings them to the agent."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import FOLDER
from lab_agent.frameworks.builtin.tensor_files import TensorFile
from lab_agent.frameworks.inputs.feed import MOST_LISTED, find_tensor
from lab_agent.frameworks.inputs.signature import Input, Output, listed
from lab_agent.frameworks.inputs.tensors import refusing, write_tensor
from lab_agent.frameworks.runner import Site


class Outputs:
    """A launch that measures writes those that the test wants, and a rehearsal all of them."""

    def __init__(
        self, site: Site, declared: Sequence[Output], golden_files: Mapping[str, str]
    ) -> None:
        self._site = site
        self._names = [output.name for output in declared]
        self._numeric = [position for position, output in enumerate(declared) if output.is_numeric]
        self._golden_files = golden_files

    def options_for_wanted(self) -> list[str]:
        return _options(self._wanted().values())

    def options_for_all(self) -> list[str]:
        return _options(self._numeric)

    def write_wanted(self, report: Report) -> None:
        """Each in the format that its file's name asks for."""
        for name, position in self._wanted().items():
            filename = PurePosixPath(name).name
            fault = f"The output {self._names[position]} cannot be written to {filename}"
            file = self._pull(report, position)
            if not file:
                raise UserError(f"{fault}: it is no tensor of numbers.")
            with refusing(fault):
                write_tensor(self._site.new_file(name), file.read())

    def pull_all(self, report: Report) -> dict[str, TensorFile]:
        files = {}
        for position in self._numeric:
            file = self._pull(report, position)
            if file:
                files[self._names[position]] = file
        return files

    def conditions(self, report: Report) -> dict[str, Scalar]:
        shapes = []
        for name, output in zip(self._names, report.outputs, strict=False):
            if output.shape is not None:
                shapes.append(Input(name, "", output.shape))
        if not shapes:
            return {}
        return {"outputs": listed(shapes, MOST_LISTED)}

    def _wanted(self) -> dict[str, int]:
        """For each file that the test wants written, the position of its output."""
        positions = {}
        for key, file in self._wanted_files().items():
            positions[file] = self._names.index(find_tensor(key, self._names, "output"))
        return positions

    def _wanted_files(self) -> dict[str, str]:
        """By the keys under which the test names their outputs."""
        files = dict(self._golden_files)
        for key, output in self._site.cell.test.output_files.items():
            files[key] = self._site.output_name(output)
        return files

    def _pull(self, report: Report, position: int) -> TensorFile | None:
        output = report.outputs[position]
        path = self._site.pull(_file(position))
        if not path or output.shape is None or not output.is_numeric:
            return None
        return TensorFile(path, output.type, tuple(output.shape), output.scaling)


def _options(positions: Iterable[int]) -> list[str]:
    options = []
    for position in sorted(set(positions)):
        options += ["--output", f"{position}:{_file(position)}"]
    return options


def _file(position: int) -> str:
    return f"{FOLDER}/output{position}.bin"
