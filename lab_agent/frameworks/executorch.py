"""ExecuTorch programs, run by the user's iOS test bundle or Android app, or else by its Python package."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks import xctest
from lab_agent.frameworks.android_app import App, app_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.command_line import flags, words
from lab_agent.frameworks.dropped import refuse_fields
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe

_MINIBENCH = App("org.pytorch.minibench", ".BenchmarkActivity", "files/benchmark_results.json")


def recipe(cell: Cell) -> Recipe:
    options, platform = Options(cell), cell.model.platform.lower()
    suffixes = {entry.filename.rpartition(".")[2].lower() for entry in cell.program.values()}
    if platform.startswith("ios") or "zip" in suffixes:
        return xctest.recipe(cell, "executorch")
    model = options.main_file("model")
    if platform.startswith("android") or "apk" in suffixes or cell.model.app:
        return _android(options, model)
    if cell.program:
        raise UserError(
            'needs "commands": its program is neither an Android app (.apk) nor an iOS bundle (.zip).'
        )
    refuse_fields(cell, "the built-in runner", "flags")
    # In a power test, "method" is how power is measured.
    method = "" if cell.test.is_power_test else options.text("method")
    return runner_recipe(options, "executorch", "executorch", [model, *flags({"method": method})])


def _android(options: Options, model: str) -> Recipe:
    refuse_fields(options.cell, "ExecuTorch's app", "inputs", "input_files", "flags")
    if not options.cell.test.is_power_test:
        options.choice("method", ["forward"])
    # The app takes the first .pte file that it finds in a folder.
    names = [entry.filename for entry in options.cell.model.files.values()]
    if not model.endswith((".pte", "}")) or sum(name.endswith(".pte") for name in names) > 1:
        raise UserError(
            'ExecuTorch\'s app needs the model to be the only file whose "filename" ends in .pte.'
        )
    extras = {
        ("--es", "model_dir"): model.rpartition("/")[0] or "{TGTDIR}",
        ("--es", "tokenizer_path"): options.file("tokenizer"),
        ("--es", "prompt"): options.text("prompt") or None,
        ("--ef", "temperature"): options.text("temperature") or None,
        ("--ei", "num_iter"): options.count("iter", 1),
        ("--ei", "num_warm_up_iter"): options.count("warmup"),
    }
    arguments = [
        word for key, value in extras.items() if value is not None for word in (*key, value)
    ]
    app = App.of(options.cell, _MINIBENCH.result_file) if options.cell.model.app else _MINIBENCH
    plain = Recipe("executorch", [words("{program}", *arguments)], reads=options.reads)
    return app_recipe(options.cell, app, plain, as_extras=True)
