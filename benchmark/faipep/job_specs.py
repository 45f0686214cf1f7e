"""Writes a job of ours as the `benchmarks` that FAI-PEP's lab runs."""

import json

from pydantic import JsonValue

from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import ANY_ABI
from benchmark.faipep import media
from benchmark.models import Job

Document = dict[str, JsonValue]

# Both Caffe2's and PyTorch's observer lines have this in them.
_ANY_OBSERVER: Document = {
    "name": "json_with_identifier_converter",
    "args": {"identifier": "Observer "},
}
# The lab reads these frameworks' output by itself, with no converter.
_WITH_OWN_READER = ("tflite", "glow", "oculus")


def benchmarks_of(job: Job, server: str) -> str:
    """`server` is this server's address as the caller knows it, with a slash at its end."""
    plan = Plan.model_validate(job.plan)
    first = plan.cells[0]
    content = {
        "model": _model(first, server),
        "tests": [_test(cell, server) for cell in plan.cells],
    }
    benchmark = {"filename": f"{first.model.name}.json", "content": content}
    info = {"treatment": _treatment(job, first, server)}
    return json.dumps({"benchmark": benchmark, "info": info})


def _model(cell: Cell, server: str) -> Document:
    model = cell.model
    kept = {"group", "cooldown", "converter"}
    section = model.model_dump(mode="json", exclude_unset=True, include=kept)
    section["name"] = model.name
    section["format"] = model.format
    section["files"] = _entries(model.files, server)
    section["repeat"] = cell.launches

    runtime = model.framework or model.format
    if runtime in _WITH_OWN_READER:
        section["framework"] = runtime
        return section
    section["framework"] = "caffe2" if runtime == "caffe2" else "pytorch"
    section.setdefault("converter", _ANY_OBSERVER)
    return section


def _treatment(job: Job, cell: Cell, server: str) -> Document:
    programs = dict(cell.programs)
    if ANY_ABI in cell.program:
        programs["program"] = cell.program[ANY_ABI]
    treatment: Document = {"programs": _entries(programs, server)}
    if job.commit:
        treatment["commit"] = job.commit
        treatment["commit_time"] = int(job.commit_time.timestamp()) if job.commit_time else 0
    return treatment


def _test(cell: Cell, server: str) -> Document:
    """Placeholders are filled here. The lab fills only its own paths."""
    test = cell.test
    placeholders = Placeholders(cell, {})
    templates = cell.with_extra_args(cell.commands)
    kept = {"statistics", "cpu_list", "mkl_threads", "omp_threads"}
    args = cell.platform_args.model_dump(mode="json", exclude_unset=True, exclude={"env"})
    section: Document = {
        # The lab's own default is a core that a small host does not have.
        "cpu-list": 0,
        **test.model_dump(mode="json", exclude_unset=True, include=kept, by_alias=True),
        "identifier": test.identifier,
        "metric": "delay" if test.metric == "generic" else test.metric,
        "commands": [placeholders.text(template) for template in templates],
        # With a count, the lab would start the program again until it had that many samples.
        "iter": -1,
        "warmup": -1,
        "timeout": cell.timeout,
        "env": {name: placeholders.text(value) for name, value in cell.env.items()},
        "platform_args": {"retry": 1, **args},
    }
    if test.input_files:
        section["input_files"] = _entries(test.input_files, server)
    return section


def _entries(files: dict[str, FileEntry], server: str) -> Document:
    return {key: _entry(entry, server) for key, entry in files.items()}


def _entry(entry: FileEntry, server: str) -> Document:
    if not entry.sha256:
        return {"filename": entry.filename, "location": entry.location}
    location = server + media.media_path(entry.sha256, entry.filename)
    # Its lab downloads only files that have an md5.
    return {"filename": entry.filename, "location": location, "md5": media.md5_of(entry.sha256)}
