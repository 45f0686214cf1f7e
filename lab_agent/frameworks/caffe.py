"""Caffe nets, run by the user's `caffe time` or else by OpenCV."""

from pathlib import Path

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.binaries.caffe_time import caffe_time_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.builtin.settings import CaffeSettings, read_python
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    if options.wants_binary("caffe"):
        return caffe_time_recipe(options, options.main_file(*KEYS["caffe"]))
    options.choice("accelerator", ["cpu"])
    weights = options.entry("weights", "caffemodel")
    settings = CaffeSettings(options.main_entry(*KEYS["caffe"]), read_python(options), weights)
    return runner_recipe(options, "caffe", settings)


def companions(path: Path) -> dict[str, str]:
    """The .caffemodel of the same name, or the only one in a folder that holds only this net."""
    namesake = path.with_suffix(".caffemodel")
    if namesake.is_file():
        return {"weights": namesake.name}

    weights = list(path.parent.glob("*.caffemodel"))
    nets = list(path.parent.glob("*.prototxt"))
    # Caffe's own folders also hold the solver and the net for training.
    is_the_only_net = len(nets) == 1 or path.stem == "deploy"
    if len(weights) == 1 and is_the_only_net:
        return {"weights": weights[0].name}
    return {}
