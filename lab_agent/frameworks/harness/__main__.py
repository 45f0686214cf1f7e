"""Starts one runtime, and turns what stops it into one line."""

import importlib
import sys

from .options import Options, read_options
from .refusal import NO_LIBRARY, Refusal

# By package: the extra of ailab that installs it.
EXTRAS = {"cv2": "caffe", "executorch": "executorch", "torch": "executorch"}


def main() -> None:
    try:
        _run(read_options())
    except Refusal as refusal:
        print(f"ailab error: {refusal}", file=sys.stderr)
        sys.exit(refusal.status)


def _run(options: Options) -> None:
    kind = "llm_runtime" if options.prompt_tokens else "runtime"
    try:
        benchmark = importlib.import_module(".benchmark", __package__)
        runtime = importlib.import_module(f".{options.runtime}_{kind}", __package__)
    except ModuleNotFoundError as error:
        package, _, _ = str(error.name).partition(".")
        wanted = f"'ailab[{EXTRAS[package]}]'" if package in EXTRAS else package
        cure = f"Run pip install {wanted}, or use --set python=PATH."
        raise Refusal(f"{sys.executable} has no {package}. {cure}", NO_LIBRARY) from None
    benchmark.benchmark(runtime.Model(options))


if __name__ == "__main__":
    main()
