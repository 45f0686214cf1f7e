"""Starts one runner, and turns what stops it into one line."""

import importlib
import sys

from .options import read_options
from .refusal import Refusal

EXTRAS = {
    "ai_edge_litert": "litert",
    "cv2": "caffe",
    "executorch": "executorch",
    "torch": "executorch",
}


def main() -> None:
    options = read_options()
    try:
        harness = importlib.import_module(".harness", __package__)
        runner = importlib.import_module(f".{options.runtime}_runner", __package__)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        wanted = f"'ailab[{EXTRAS[package]}]'" if package in EXTRAS else package
        cure = f"Run pip install {wanted}, or use --set python=PATH."
        sys.exit(f"ailab error: {sys.executable} has no {package}. {cure}")
    try:
        harness.benchmark(runner.Runner(options))
    except Refusal as refusal:
        sys.exit(f"ailab error: {refusal}")


if __name__ == "__main__":
    main()
