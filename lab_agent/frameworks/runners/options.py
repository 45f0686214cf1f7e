"""A runner's command line, and the files that it shares with the agent."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

FOLDER = Path(__file__).parent
RESULTS_FILE = FOLDER / "results.log"
GRAPH_FILE = FOLDER / "graph.onnx"
# One side of a comparison writes its description, which the agent gives the other as its twin's.
DESCRIPTION_FILE = FOLDER / "description.json"
TWIN_FILE = FOLDER / "twin.json"
# A rehearsal's inputs and outputs.
TENSORS_FILE = FOLDER / "tensors.npz"
TURNS_VARIABLE = "AILAB_TURNS"

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Options:
    runtime: str
    model: str
    weights: str
    iter: int | None
    warmup: int
    threads: int | None
    provider: str
    method: str
    task: Literal["measure", "profile", "describe", "rehearse"]
    set: Pairs
    offer: Pairs
    input: Pairs
    value: Pairs
    output: Pairs

    @property
    def profile(self) -> bool:
        return self.task == "profile"


def read_options() -> Options:
    parser = argparse.ArgumentParser(description="Times a model with a runtime's Python package.")
    parser.add_argument("runtime")
    parser.add_argument("model")
    parser.add_argument("--weights", default="")
    parser.add_argument("--iter", type=int)
    parser.add_argument("--warmup", type=int, default=5)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--provider", default="")
    parser.add_argument("--method", default="")
    parser.set_defaults(task="measure")
    tasks = {
        "profile": "time the operators instead of the whole model",
        "describe": "only write down what the model takes",
        "rehearse": "run the model briefly, and keep its inputs and outputs",
    }
    for task, effect in tasks.items():
        parser.add_argument(f"--{task}", action="store_const", const=task, dest="task", help=effect)
    pairs = {"set": "SIZES", "offer": "SIZES", "input": "FILE", "value": "VALUES", "output": "FILE"}
    for name, what in pairs.items():
        parser.add_argument(
            f"--{name}", type=_pair, action="append", default=[], metavar=f"NAME={what}"
        )
    return Options(**vars(parser.parse_args()))


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name, value
