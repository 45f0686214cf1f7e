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


def benchmarks_of(job: Job, server: str) -> str:
    """`server` is this server's address as the caller knows it, with a slash at its end."""
    plan = Plan.model_validate(job.plan)
    first, model = plan.cells[0], plan.cells[0].model

    def described(files: dict[str, FileEntry]) -> Document:
        return {key: _entry(entry, server) for key, entry in files.items()}

    runtime = model.framework or model.format
    section = model.model_dump(
        mode="json", exclude_unset=True, include={"group", "cooldown", "converter"}
    )
    section |= {
        "name": model.name,
        "format": model.format,
        "files": described(model.files),
        "repeat": first.launches,
    }
    section["framework"] = (
        runtime if runtime in ("caffe2", "tflite", "glow", "oculus") else "pytorch"
    )
    if runtime not in ("tflite", "glow", "oculus"):
        section.setdefault("converter", _ANY_OBSERVER)
    tests = [
        _test(cell)
        | ({"input_files": described(files)} if (files := cell.test.input_files) else {})
        for cell in plan.cells
    ]
    programs = first.programs | (
        {"program": first.program[ANY_ABI]} if ANY_ABI in first.program else {}
    )
    treatment: Document = {"programs": described(programs)}
    if job.commit:
        treatment |= {
            "commit": job.commit,
            "commit_time": int(job.commit_time.timestamp()) if job.commit_time else 0,
        }
    benchmark = {"filename": f"{model.name}.json", "content": {"model": section, "tests": tests}}
    return json.dumps({"benchmark": benchmark, "info": {"treatment": treatment}})


def _test(cell: Cell) -> Document:
    """Placeholders are filled here. The lab fills only its own paths."""
    test, names = cell.test, Placeholders(cell, {})
    commands: list[JsonValue] = [
        names.text(command) for command in cell.with_extra_args(cell.commands)
    ]
    kept = {"statistics", "cpu_list", "mkl_threads", "omp_threads"}
    args = cell.platform_args.model_dump(mode="json", exclude_unset=True, exclude={"env"})
    return {
        # Its own default is a core that a small host does not have.
        "cpu-list": 0,
        **test.model_dump(mode="json", exclude_unset=True, include=kept, by_alias=True),
        "identifier": test.identifier,
        "metric": "delay" if test.metric == "generic" else test.metric,
        "commands": commands,
        # Else it would start the program again until it had that many samples.
        "iter": -1,
        "warmup": -1,
        "timeout": cell.timeout,
        "env": {
            name: names.text(value) for name, value in (test.env or cell.platform_args.env).items()
        },
        "platform_args": {"retry": 1, **args},
    }


def _entry(entry: FileEntry, server: str) -> Document:
    if not entry.sha256:
        return {"filename": entry.filename, "location": entry.location}
    location = server + media.media_path(entry.sha256, entry.filename)
    # Its lab downloads only files that have an md5.
    return {"filename": entry.filename, "location": location, "md5": media.md5_of(entry.sha256)}
