"""A model with its inputs, made ready once for all the launches of a cell."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import TensorType
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.files import FileEntry
from benchmark.core.units import format_quantity
from lab_agent.devices.base import LocalFile
from lab_agent.frameworks.builtin.adapter import ProfiledPass
from lab_agent.frameworks.builtin.outputs import Outputs
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.builtin.settings import FOLDER, Settings, Sizes, input_values
from lab_agent.frameworks.builtin.tensor_files import TensorFile, sha256_of, write_values
from lab_agent.frameworks.inputs.feed import DataFile, Given, make_feed
from lab_agent.frameworks.inputs.signature import Input, Signature, listed
from lab_agent.frameworks.inputs.tensors import Tensor
from lab_agent.frameworks.runner import Site, Task


class Workload(ABC):
    """What a run is: one pass, or a generation of tokens."""

    usual_warmup: int
    can_profile = True

    def __init__(self, site: Site, outputs: Outputs) -> None:
        self._site = site
        self.outputs = outputs
        self.conditions: dict[str, Scalar] = {}
        # By name, in the model's order.
        self.inputs: dict[str, TensorFile] = {}
        # They have hashes, so that a device keeps the large ones between launches and jobs.
        self.files: list[LocalFile] = []
        self._bindings: list[str] = []

    def options(self, task: Task) -> list[str]:
        """Those of the program on the device that say what to run."""
        return list(self._bindings)

    def sustained_runs(self) -> int:
        """How many of its runs a sustained launch keeps."""
        return limits.SUSTAINED_SAMPLES

    @abstractmethod
    def measurements(self, report: Report) -> list[Measurement]:
        """Those of the whole model."""

    @abstractmethod
    def operators(self, profiled: Sequence[Measurement], runs: int) -> list[Measurement]:
        """With one sample for each timed run. A profile begins with those of the warm-up."""

    @abstractmethod
    def profiled_pass(self, part: str) -> ProfiledPass:
        """The one whose shapes are those of the `operators` with this identifier."""

    @abstractmethod
    def compared_inputs(self) -> Mapping[str, TensorFile]:
        """Those that must agree with another side's before their outputs can be compared."""

    @abstractmethod
    def advice(self) -> str:
        """For a model that cannot run it."""

    def _bind(self, declared: Input, tensor: Tensor, role: Sequence[str] = ()) -> None:
        """Gives the model's next input its values."""
        name = f"{FOLDER}/input{len(self.inputs)}.bin"
        path = self._site.new_file(name)
        write_values(path, tensor)
        self.inputs[declared.name] = TensorFile(
            path, declared.dtype, tensor.shape, declared.quantization
        )
        self.files.append(LocalFile(name, path, sha256_of(path)))
        shape = ",".join(str(size) for size in tensor.shape)
        self._bindings += ["--input", f"{shape}:{name}", *role]


class OnePass(Workload):
    usual_warmup = 5

    def __init__(
        self,
        site: Site,
        settings: Settings,
        signature: Signature,
        given: Given,
        twin: Sequence[Input],
    ) -> None:
        super().__init__(site, Outputs(site, signature.outputs, settings.golden_files))
        self._declared = signature.inputs
        feed = make_feed(self._declared, given, twin, site.context.device.info.facts.memory)
        self.conditions |= feed.conditions
        for declared in self._declared:
            self._bind(declared, feed.tensors[declared.name])

    def measurements(self, report: Report) -> list[Measurement]:
        return report.measurements()

    def operators(self, profiled: Sequence[Measurement], runs: int) -> list[Measurement]:
        operators = []
        for operator in profiled:
            operators.append(operator.model_copy(update={"values": operator.values[-runs:]}))
        return operators

    def profiled_pass(self, part: str) -> ProfiledPass:
        inputs = {}
        for name, file in self.inputs.items():
            inputs[name] = TensorType(dtype=file.dtype, shape=list(file.shape))
        return ProfiledPass(inputs)

    def compared_inputs(self) -> Mapping[str, TensorFile]:
        return self.inputs

    def advice(self) -> str:
        fed = [Input(name, "", file.shape) for name, file in self.inputs.items()]
        advice = (
            f"It was given {listed(fed)}. "
            "Choose other sizes with --set, or give real data with --input."
        )
        # Such a mask is made for one new token, whatever the model says of its other inputs.
        decodes = any("past_sequence_length + 1" in given.dims for given in self._declared)
        if decodes and self.conditions.get("dimension.sequence_length", 1) != 1:
            return f"{advice} For one step of decoding: --set sequence_length=1"
        return advice


def what_is_given(site: Site, sizes: Sizes) -> Given:
    files = {}
    for key, entry in site.cell.test.input_files.items():
        files[key] = DataFile(site.name_of(entry).rpartition("/")[2], site.source(entry))
    return Given(sizes.certain, sizes.possible, files, input_values(site.cell))


def replacement_for(site: Site, model: FileEntry, content: bytes) -> LocalFile:
    """A file that takes the model's place on the device."""
    path = site.new_file(f"{FOLDER}/edited_model")
    path.write_bytes(content)
    return LocalFile(site.name_of(model), path, sha256_of(path))


def refuse_too_large(site: Site) -> None:
    """A runtime that maps its weights might still run, and would be timed reading the disk."""
    info = site.context.device.info
    size = sum(file.path.stat().st_size for file in site.model_files())
    if not info.facts.memory or size <= info.facts.memory:
        return
    raise UserError(
        f"The model takes {format_quantity(size, 'B')}, and {info.kind} has only "
        f"{format_quantity(info.facts.memory, 'B')} of memory. "
        "Quantise it, or choose a larger device."
    )
