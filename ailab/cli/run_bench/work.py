"""Plans the work that run_bench's flags ask for, building the program where none is given."""

import os
import shlex
import tarfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from ailab.cli.display.output import say
from ailab.cli.run_bench.flags import in_its_words
from ailab.cli.run_bench.schema import Flags
from ailab.commits.builds import Builder, digest
from ailab.commits.repository import Repository
from ailab.planning.plans import Work, plan_specs
from ailab.planning.targets import SpecFile, blaming, read_target
from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.meta import with_meta
from benchmark.core.spec.sections import Spec, Test
from benchmark.faipep.info import Build, Info, compare_options
from lab_agent.frameworks import FRAMEWORKS
from lab_agent.frameworks.builtin import BARE

_BUILT = ".run_bench"


def plan_work(flags: Flags, platform: str, identifier: str, scratch: Path) -> tuple[Work, Build]:
    """The work, and the build that it measures. A program that is built lies in `scratch`."""
    if not flags.benchmark_file:
        raise UserError("Name a spec with -b. `run_bench --help` lists the flags.")
    info = flags.info or Info()
    specs = [_adjusted(file, flags, info) for file in read_target(flags.benchmark_file)]
    treatment = info.treatment
    binary = flags.pre_built_binary or flags.custom_binary
    wants_build = "program" not in treatment.programs and any(_wants_build(file) for file in specs)
    if binary:
        if not binary.is_file():
            raise UserError(f"--pre_built_binary {binary} does not exist, or is not a file.")
        programs = treatment.programs | {"program": _entry(binary)}
        treatment = treatment.model_copy(update={"programs": programs})
    elif wants_build and flags.repo_dir and flags.frameworks_dir:
        treatment = treatment.model_copy(update=_built(flags, specs[0].spec, platform, scratch))

    work = _planned(specs, treatment, flags)
    if info.control:
        control = _planned(specs, info.control, flags)
        work = _compared(control, work, info.control, identifier)
    return work, treatment


def _compared(control: Work, treatment: Work, control_build: Build, identifier: str) -> Work:
    options = compare_options(identifier)
    revision = control_build.revision
    plans = []
    for old, new in zip(control.plans, treatment.plans, strict=True):
        plans.append(
            Plan(cells=new.cells, control=old.cells, compare=options, control_revision=revision)
        )
    return Work(plans, treatment.paths | control.paths, treatment.notes)


def _wants_build(file: SpecFile) -> bool:
    return not file.spec.program and file.spec.model.kind != BARE


def _adjusted(file: SpecFile, flags: Flags, info: Info) -> SpecFile:
    """The spec with its gaps filled from the flags."""
    meta: dict[str, JsonValue] = {}
    if flags.timeout is not None:
        meta["timeout"] = flags.timeout
    if flags.cooldown is not None:
        meta["cooldown"] = flags.cooldown
    # A saved --framework is meant for some of a user's specs, and must not mislabel the others.
    if flags.framework and file.spec.model.format not in FRAMEWORKS:
        meta["framework"] = flags.framework
    document = file.spec.model_dump(
        exclude_unset=True, by_alias=True, exclude={"default_args", "meta"}
    )
    variables = _variables(flags.env)
    for test, written in zip(file.spec.tests, document["tests"], strict=True):
        if variables:
            written["env"] = variables | _own_variables(file.spec, test)
        if flags.profile is not None:
            written.setdefault("counters", True)
    notes = list(file.notes)
    if file.spec.default_args and file.path != flags.benchmark_file:
        notes.append('"default_args" counts only in the file that -b names')
    with blaming(file.path):
        spec = Spec.model_validate(with_meta(document, meta | info.meta))
    return SpecFile(file.path, spec, notes)


def _own_variables(spec: Spec, test: Test) -> dict[str, str]:
    platform_args = test.platform_args or spec.model.platform_args
    if test.env or not platform_args:
        return test.env
    return platform_args.env


def _variables(text: str) -> dict[str, str]:
    try:
        return dict(pair.split("=", 1) for pair in shlex.split(text))
    except ValueError:
        raise UserError(f'--env: write "{text}" as NAME=VALUE pairs with spaces between.') from None


def _planned(specs: Sequence[SpecFile], build: Build, flags: Flags) -> Work:
    programs = {name: _from_here(entry) for name, entry in build.programs.items()}
    build = build.model_copy(update={"programs": programs})
    libraries = list(flags.shared_libs)
    if flags.info:
        libraries += flags.info.shared_libs
    libraries = [_located(library) for library in libraries]
    specs = [replace(file, spec=build.running(file.spec, libraries)) for file in specs]
    settings = (flags.string_map or {}) | (build.string_map or {})
    with in_its_words():
        return plan_specs(
            specs,
            program=None,
            settings=settings,
            root=flags.root_model_dir,
            allow_unused_settings=True,
        )


def _built(flags: Flags, spec: Spec, platform: str, scratch: Path) -> dict[str, object]:
    """Builds the commit, and gives the fields of its Build."""
    assert flags.repo_dir and flags.frameworks_dir
    framework = flags.framework or spec.model.framework or spec.model.format
    script = _find_script(flags.frameworks_dir.absolute() / framework, platform)
    repository = Repository.at(flags.repo_dir)
    commit = repository.resolve(flags.commit or "HEAD")
    say(
        f"Using the build of {repository.describe(commit)}. "
        "Changes that are not committed are not in it."
    )
    builder = Builder(repository, _build_command(script), f"{_BUILT}.tar", say=say)
    with tarfile.open(builder.build(commit)) as archive:
        archive.extractall(scratch, filter="data")
    programs = {path.name: _entry(path) for path in sorted(scratch.iterdir())}
    commit_time = repository.revision(commit, None).commit_time
    return {"programs": programs, "commit": commit, "commit_time": commit_time}


def _find_script(folder: Path, platform: str) -> Path:
    specific = folder / platform / "build.sh"
    general = folder / "build.sh"
    for script in (specific, general):
        if script.is_file():
            return script
    raise UserError(
        f"There is no build script {specific} or {general}. Check --framework and --platform."
    )


def _build_command(script: Path) -> str:
    """The script gets the repository and the program's path, and may leave more files there."""
    program = f"{_BUILT}/program"
    steps = [
        f"rm -rf {_BUILT}",
        f"mkdir {_BUILT}",
        f'sh {shlex.quote(str(script))} "$PWD" "$PWD/{program}"',
        f"chmod +x {program}",
        f"tar -chf {_BUILT}.tar -C {_BUILT} .",
    ]
    # Builds are kept by their command, so the digest makes an edit of the script count.
    return f"{' && '.join(steps)} # {digest(script.read_bytes())}"


def _entry(path: Path) -> FileEntry:
    return FileEntry(filename=path.name, location=os.path.abspath(path))


def _from_here(entry: FileEntry) -> FileEntry:
    return entry.model_copy(update={"location": _located(entry.location)})


def _located(location: str) -> str:
    """A path on the command line is relative to where it was typed, not to the spec."""
    if is_url(location) or location.startswith("//"):
        return location
    return os.path.abspath(location)
