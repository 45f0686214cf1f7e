"""ExecuTorch programs, run by the user's iOS bundle, Android app or llama_main, or by Python."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.apps import xctest
from lab_agent.frameworks.apps.android_app import App, app_recipe
from lab_agent.frameworks.binaries.executorch_llm import llama_main_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.builtin.settings import ExecuTorchSettings, read_python
from lab_agent.frameworks.command_line import words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields

_MINIBENCH = App("org.pytorch.minibench", ".BenchmarkActivity", "files/benchmark_results.json")


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    platform = cell.model.platform.lower()
    suffixes = {entry.filename.rpartition(".")[2].lower() for entry in cell.program.values()}
    if platform.startswith("ios") or "zip" in suffixes:
        return xctest.recipe(cell, "executorch")
    model = options.main_file("model")
    is_app = "apk" in suffixes or cell.model.app
    tokenizer = options.file("tokenizer")
    if cell.program and tokenizer and not is_app:
        return llama_main_recipe(options, model, tokenizer)
    if is_app or platform.startswith("android"):
        return _android(options, model)
    if cell.program:
        raise UserError(
            'needs "commands": its program is neither an Android app (.apk) '
            'nor an iOS bundle (.zip). For llama_main, give model.files a "tokenizer".'
        )
    refuse_fields(cell, "the built-in runner", "flags")
    # In a power test, "method" is how power is measured.
    method = "" if cell.test.is_power_test else options.text("method")
    options.choice("accelerator", ["cpu"])
    entry = options.main_entry("model")
    settings = ExecuTorchSettings(entry, read_python(options), method or "forward")
    return runner_recipe(options, "executorch", settings)


def _android(options: Options, model: str) -> Recipe:
    cell = options.cell
    refuse_fields(cell, "ExecuTorch's app", "inputs", "input_files", "flags")
    if not cell.test.is_power_test:
        options.choice("method", ["forward"])
    # The app takes the first .pte file that it finds in a folder.
    programs = [entry for entry in cell.model.files.values() if entry.filename.endswith(".pte")]
    if not model.endswith((".pte", "}")) or len(programs) > 1:
        raise UserError(
            'ExecuTorch\'s app needs the model to be the only file whose "filename" ends in .pte.'
        )

    app = _MINIBENCH
    if cell.model.app:
        app = App.of(cell, _MINIBENCH.result_file)
    command = words("{program}", *_intent_extras(options, model))
    plain = Recipe("executorch", [command], reads=options.reads)
    return app_recipe(cell, app, plain, as_extras=True)


def _intent_extras(options: Options, model: str) -> list[object]:
    """Arguments of `am start`, whose flags give each value's type: string, float or integer."""
    extras = [
        ("--es", "model_dir", model.rpartition("/")[0] or "{TGTDIR}"),
        ("--es", "tokenizer_path", options.file("tokenizer")),
        ("--es", "prompt", options.text("prompt")),
        ("--ef", "temperature", options.text("temperature")),
        ("--ei", "num_iter", options.count("iter", 1)),
        ("--ei", "num_warm_up_iter", options.count("warmup")),
    ]
    arguments: list[object] = []
    for flag, name, value in extras:
        if value not in (None, ""):
            arguments += [flag, name, value]
    return arguments
