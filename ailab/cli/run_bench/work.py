"""Plans the work that run_bench's flags ask for, building the program where none is given."""

import os
import shlex
import tarfile
from collections.abc import Sequence
from pathlib import Path

from ailab.cli.display.output import say
from ailab.cli.run_bench.flags import Flags, in_its_words
from ailab.commits.builds import Builder, digest
from ailab.commits.repository import Repository
from ailab.planning.plans import Work, plan_specs
from ailab.planning.targets import SpecFile, blaming, read_target
from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.meta import with_meta
from benchmark.core.spec.sections import Spec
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
    lacks_program = "program" not in treatment.programs and any(map(_wants_build, specs))
    if binary := flags.pre_built_binary or flags.custom_binary:
        if not binary.is_file():
            raise UserError(f"--pre_built_binary {binary} does not exist, or is not a file.")
        treatment = treatment.model_copy(
            update={"programs": treatment.programs | {"program": _entry(binary)}}
        )
    elif lacks_program and flags.repo_dir and flags.frameworks_dir:
        treatment = treatment.model_copy(update=_built(flags, specs[0].spec, platform, scratch))

    work = _planned(specs, treatment, flags)
    if info.control:
        control, options = _planned(specs, info.control, flags), compare_options(identifier)
        pairs = zip(work.plans, control.plans, strict=True)
        revision = info.control.revision
        plans = [
            Plan(cells=new.cells, control=old.cells, compare=options, control_revision=revision)
            for new, old in pairs
        ]
        work = Work(plans, work.paths | control.paths, work.notes)
    return work, treatment


def _wants_build(file: SpecFile) -> bool:
    return not file.spec.program and file.spec.model.kind != BARE


def _adjusted(file: SpecFile, flags: Flags, info: Info) -> SpecFile:
    """The spec with its gaps filled from the flags."""
    meta = {
        name: value
        for name in ("timeout", "cooldown")
        if (value := getattr(flags, name)) is not None
    }
    # A saved --framework is meant for some of a user's specs, and must not mislabel the others.
    if flags.framework and file.spec.model.format not in FRAMEWORKS:
        meta["framework"] = flags.framework
    document = file.spec.model_dump(
        exclude_unset=True, by_alias=True, exclude={"default_args", "meta"}
    )
    variables = _variables(flags.env)
    for test, written in zip(file.spec.tests, document["tests"], strict=True):
        if variables:
            args = test.platform_args or file.spec.model.platform_args
            written["env"] = variables | (test.env or (args.env if args else {}))
        if flags.profile is not None:
            written.setdefault("counters", True)
    unread = (
        ['"default_args" counts only in the file that -b names']
        if file.path != flags.benchmark_file
        else []
    )
    notes = [*file.notes, *(unread if file.spec.default_args else ())]
    with blaming(file.path):
        return SpecFile(
            file.path, Spec.model_validate(with_meta(document, meta | info.meta)), notes
        )


def _variables(text: str) -> dict[str, str]:
    try:
        return dict(pair.split("=", 1) for pair in shlex.split(text))
    except ValueError:
        raise UserError(f'--env: write "{text}" as NAME=VALUE pairs with spaces between.') from None


def _planned(specs: Sequence[SpecFile], build: Build, flags: Flags) -> Work:
    programs = {name: _from_here(entry) for name, entry in build.programs.items()}
    libraries = [*flags.shared_libs, *(flags.info.shared_libs if flags.info else ())]
    build = build.model_copy(update={"programs": programs})
    specs = [
        SpecFile(file.path, build.running(file.spec, list(map(_located, libraries))), file.notes)
        for file in specs
    ]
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
    """A build script is given the repository and the program's path, and may leave more files beside the program."""
    assert flags.repo_dir and flags.frameworks_dir
    folder = flags.frameworks_dir.absolute() / (
        flags.framework or spec.model.framework or spec.model.format
    )
    scripts = [folder / platform / "build.sh", folder / "build.sh"]
    if not (script := next(filter(Path.is_file, scripts), None)):
        raise UserError(
            f"There is no build script {scripts[0]} or {scripts[1]}. Check --framework and --platform."
        )
    program = f"{_BUILT}/program"
    command = (
        f'rm -rf {_BUILT} && mkdir {_BUILT} && sh {shlex.quote(str(script))} "$PWD" "$PWD/{program}" && '
        f"chmod +x {program} && tar -chf {_BUILT}.tar -C {_BUILT} . "
        # Builds are kept by their command, so this makes an edit of the script count.
        f"# {digest(script.read_bytes())}"
    )
    repository = Repository.at(flags.repo_dir)
    commit = repository.resolve(flags.commit or "HEAD")
    say(
        f"Using the build of {repository.describe(commit)}. Changes that are not committed are not in it."
    )
    with tarfile.open(
        Builder(repository, command, f"{_BUILT}.tar", say=say).build(commit)
    ) as archive:
        archive.extractall(scratch, filter="data")
    programs = {path.name: _entry(path) for path in sorted(scratch.iterdir())}
    return {
        "programs": programs,
        "commit": commit,
        "commit_time": repository.revision(commit, None).commit_time,
    }


def _entry(path: Path) -> FileEntry:
    return FileEntry(filename=path.name, location=os.path.abspath(path))


def _from_here(entry: FileEntry) -> FileEntry:
    return entry.model_copy(update={"location": _located(entry.location)})


def _located(location: str) -> str:
    """A path on the command line is relative to where it was typed, not to the spec."""
    return location if is_url(location) or location.startswith("//") else os.path.abspath(location)
