"""GGUF models, run by llama-bench: the user's, the host's or that of the makers' release."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.units import format_quantity
from lab_agent.frameworks.binaries import gguf
from lab_agent.frameworks.command_line import spaced_flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import OwnProgram, Recipe
from lab_agent.frameworks.runner import Site
from lab_agent.frameworks.token_limits import (
    ANYWAY,
    DEFAULT_GENERATED,
    DEFAULT_PROMPT,
    refuse_long_context,
)
from lab_agent.frameworks.unsupported_fields import refuse_fields
from lab_agent.runtimes.library import Target
from lab_agent.runtimes.program_libraries import libraries_of

# Its other switches take 0 or 1, and would read "true" as 0.
_FLAGS_WITHOUT_VALUE = ("verbose", "progress", "no-warmup")
_DOWNLOAD_SECONDS = 1800


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    refuse_fields(cell, "llama-bench", "inputs", "input_files")
    given: dict[str, object] = {
        "model": options.main_file("model"),
        "n-prompt": options.count("prompt_tokens"),
        "n-gen": options.count("generated_tokens"),
        "n-depth": options.count("context_depth"),
        "repetitions": options.count("iter", 1),
        "threads": options.count("threads", 1),
        # It makes one warm-up run, or none.
        "no-warmup": options.count("warmup", most=1) == 0,
        # The only form that has every sample.
        "output": "json",
    }
    for written, value in options.own_flags("llama-bench").items():
        # It takes either spelling, and a flag that is given twice makes two tests.
        name = written.replace("_", "-")
        if isinstance(value, bool) and name not in _FLAGS_WITHOUT_VALUE:
            value = int(value)
        given[name] = value
    # The test's own flags may ask for another kind of test.
    if given["n-prompt"] == given["n-gen"] == 0 and not cell.test.flags:
        raise UserError("prompt_tokens and generated_tokens are both 0, so nothing would be timed.")

    own_program = None
    if not cell.program and cell.value("program") is None:
        # With the store of runtimes, this takes 50 ms to import.
        from lab_agent.runtimes import llama_cpp

        version = llama_cpp.parse_version(options.text("runtime_version"))
        own_program = partial(_find_program, version)
    check_model = None
    check_device = None
    if options.switch("check_limits", default=True):
        tokens = _longest_context(given)
        check_model = partial(_refuse_long_context, tokens)
        # The test's own flags may shrink the cache, or move it to a GPU.
        cached_tokens = 0 if cell.test.flags else tokens
        check_device = partial(_refuse_large_model, options.main_entry("model"), cached_tokens)
    return Recipe(
        framework="llama.cpp",
        commands=[words("{program}", *spaced_flags(given))],
        own_program=own_program,
        libraries_of=libraries_of,
        check_model=check_model,
        check_device=check_device,
        parser="llama-bench",
        reads=options.reads,
    )


def _longest_context(flags: dict[str, object]) -> int:
    """The prompt and the generation are tests of their own, each of which starts at the depth."""
    prompt = _length(flags["n-prompt"], DEFAULT_PROMPT)
    generated = _length(flags["n-gen"], DEFAULT_GENERATED)
    return _length(flags["n-depth"], 0) + max(prompt, generated)


def _length(flag: object, default: int) -> int:
    """A list or a range among the test's own flags is llama-bench's to read."""
    if flag is None:
        return default
    return flag if isinstance(flag, int) else 0


def _refuse_long_context(tokens: int, cell: Cell, paths: Mapping[str, Path]) -> None:
    """llama-bench would run it, and give the speed of a model that can only produce nonsense."""
    model = Options(cell).main_entry("model")
    if not model.sha256 or model.sha256 not in paths:
        return
    longest = gguf.read_header(paths[model.sha256]).context_length
    refuse_long_context(tokens, longest, model.filename)


def _refuse_large_model(model: FileEntry, cached_tokens: int, site: Site) -> None:
    """Its weights would be read from storage for every token, if the system did not end it."""
    device = site.context.device.info
    memory = device.facts.memory
    if not (memory and model.sha256):
        return
    # A model may be split over several files. One that a preprocess makes is not there yet.
    parts = [entry for entry in site.cell.model.files.values() if entry.sha256]
    weights = sum(site.source(part).stat().st_size for part in parts)
    cache = cached_tokens * gguf.read_header(site.source(model)).cache_bytes_per_token
    if weights + cache <= memory:
        return

    needs = f"{model.given_as or model.filename} is {format_quantity(weights, 'B')}"
    cure = "a smaller quantisation"
    if weights <= memory:
        needs += f" and its cache of {cached_tokens:,} tokens {format_quantity(cache, 'B')}"
        cure = "a shorter context"
    raise UserError(
        f"{needs}, but {device.kind} has {format_quantity(memory, 'B')} of memory. "
        f"Choose {cure}, or another device. {ANYWAY}"
    )


def _find_program(version: str, site: Site) -> OwnProgram:
    context = site.context
    device = context.device
    # As in `recipe`.
    from lab_agent.runtimes import llama_cpp
    from lab_agent.runtimes.store import RuntimeStore

    on_path = shutil.which(llama_cpp.PROGRAM)
    if device.info.platform == "host" and on_path and not version:
        context.say(f"llama-bench is {on_path}.")
        return OwnProgram(str(Path(on_path).absolute()))

    deadline = context.deadline(_DOWNLOAD_SECONDS)
    target = Target.of(device.info.facts)
    store = RuntimeStore(context.home)
    release = llama_cpp.release(store, target, version, deadline, context.say)
    context.say(f"llama-bench is from {release.origin}.")
    return OwnProgram(release.main.name, release.libraries)
