"""Caffe nets, run by the user's `caffe time` or else by OpenCV."""

from pathlib import Path

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.command_line import flags, words
from lab_agent.frameworks.dropped import refuse_fields, refuse_other_warmup
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    model, weights = options.main_file(*KEYS["caffe"]), options.file("weights", "caffemodel")
    if not options.wants_binary("caffe"):
        return runner_recipe(
            options, "caffe", "caffe", [model, *flags({"weights": weights})], profiles=True
        )
    refuse_fields(cell, "caffe time", "inputs", "input_files")
    refuse_other_warmup(options, "caffe time")
    # It times the layers in any case.
    options.switch("operators")
    # `caffe time` fills the weights itself. Its own default is the net for training.
    given = {
        "model": model,
        "phase": "TEST",
        "iterations": options.count("iter", 1),
        "gpu": options.count("gpu"),
    }
    return Recipe(
        framework="caffe",
        commands=[words("{program}", "time", *flags(given | options.own_flags("caffe")))],
        env=options.thread_variables("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
        parser="caffe",
        reads=options.reads,
    )


def companions(path: Path) -> dict[str, str]:
    """The .caffemodel of the same name, or the only one in a folder that holds only this net."""
    if path.with_suffix(".caffemodel").is_file():
        return {"weights": path.with_suffix(".caffemodel").name}
    weights, nets = list(path.parent.glob("*.caffemodel")), list(path.parent.glob("*.prototxt"))
    # Caffe's own folders also hold the solver and the net for training.
    return (
        {"weights": weights[0].name}
        if len(weights) == 1 and (len(nets) == 1 or path.stem == "deploy")
        else {}
    )
