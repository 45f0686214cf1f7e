"""A model with its inputs, made ready once for all the launches of a cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.spec.files import FileEntry
from benchmark.core.units import format_quantity
from lab_agent.devices.base import LocalFile
from lab_agent.frameworks.builtin.settings import FOLDER, Sizes, input_values
from lab_agent.frameworks.builtin.tensor_files import TensorFile, sha256_of, write_values
from lab_agent.frameworks.inputs.feed import DataFile, Given, make_feed
from lab_agent.frameworks.inputs.signature import Input
from lab_agent.frameworks.runner import Site


@dataclass
class Workload:
    conditions: dict[str, Scalar]
    # By name, in the model's order.
    inputs: dict[str, TensorFile] = field(default_factory=dict)
    # They have hashes, so that a device keeps the large ones between launches and jobs.
    files: list[LocalFile] = field(default_factory=list)
    # The program's options that bind the inputs.
    options: list[str] = field(default_factory=list)


def what_is_given(site: Site, sizes: Sizes) -> Given:
    files = {}
    for key, entry in site.cell.test.input_files.items():
        files[key] = DataFile(site.name_of(entry).rpartition("/")[2], site.source(entry))
    return Given(sizes.certain, sizes.possible, files, input_values(site.cell))


def prepare_workload(
    site: Site, inputs: Sequence[Input], given: Given, twin: Sequence[Input]
) -> Workload:
    feed = make_feed(inputs, given, twin, site.context.device.info.facts.memory)
    workload = Workload(feed.conditions)
    for position, declared in enumerate(inputs):
        tensor = feed.tensors[declared.name]
        name = f"{FOLDER}/input{position}.bin"
        path = site.new_file(name)
        write_values(path, tensor)
        workload.inputs[declared.name] = TensorFile(
            path, declared.dtype, tensor.shape, declared.quantization
        )
        workload.files.append(LocalFile(name, path, sha256_of(path)))
        shape = ",".join(str(size) for size in tensor.shape)
        workload.options += ["--input", f"{shape}:{name}"]
    return workload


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
