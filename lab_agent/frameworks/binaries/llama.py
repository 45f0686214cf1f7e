"""GGUF models, run by the user's llama-bench."""

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import spaced_flags, words
from lab_agent.frameworks.dropped import refuse_fields
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe

# Its other switches take 0 or 1, and would read "true" as 0.
_FLAGS_WITHOUT_VALUE = ("verbose", "progress", "no-warmup")


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    refuse_fields(cell, "llama-bench", "inputs", "input_files")
    given: dict[str, object] = {
        "model": options.main_file("model"),
        "n-prompt": options.count("prompt_tokens"),
        "n-gen": options.count("generated_tokens"),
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
    command = words("{program}", *spaced_flags(given))
    return Recipe(
        framework="llama.cpp", commands=[command], parser="llama-bench", reads=options.reads
    )
