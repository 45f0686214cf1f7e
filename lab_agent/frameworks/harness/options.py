"""The harness's command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class InputFile:
    shape: list[int]
    path: Path


@dataclass(frozen=True)
class OutputFile:
    position: int
    path: Path


@dataclass(frozen=True)
class Options:
    runtime: str
    model: str
    report: Path
    describe: bool
    inputs: list[InputFile]
    outputs: list[OutputFile]
    warmup: int
    runs: int
    seconds: float | None
    fewest_runs: int
    duration: float | None
    threads: int
    bind_threads: bool
    profile: Path | None
    profile_memory: int | None
    weights: str
    method: str
    # 0 if a run is a single pass.
    prompt_tokens: int
    generated_tokens: int
    context_depth: int
    vocabulary: int


def read_options() -> Options:
    parser = argparse.ArgumentParser(description="Times a model with a runtime's Python package.")
    parser.add_argument("runtime")
    parser.add_argument("model")
    parser.add_argument("--report", type=Path, required=True)
    parser.add_argument("--describe", action="store_true")
    parser.add_argument("--input", type=_input, action="append", default=[], dest="inputs")
    parser.add_argument("--output", type=_output, action="append", default=[], dest="outputs")
    parser.add_argument("--warmup", type=int, default=0)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--fewest-runs", type=int, default=1)
    parser.add_argument("--duration", type=float)
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--bind-threads", action="store_true")
    parser.add_argument("--profile", type=Path)
    parser.add_argument("--profile-memory", type=int)
    parser.add_argument("--weights", default="", help="Caffe: the .caffemodel")
    parser.add_argument("--method", default="forward", help="ExecuTorch: the method to run")
    parser.add_argument("--prompt-tokens", type=int, default=0)
    parser.add_argument("--generated-tokens", type=int, default=0)
    parser.add_argument("--context-depth", type=int, default=0)
    parser.add_argument("--vocabulary", type=int, default=0, help="ExecuTorch: how many tokens")
    return Options(**vars(parser.parse_args()))


def _input(text: str) -> InputFile:
    shape, _, path = text.partition(":")
    sizes = [int(size) for size in shape.split(",") if size]
    return InputFile(sizes, Path(path))


def _output(text: str) -> OutputFile:
    position, _, path = text.partition(":")
    return OutputFile(int(position), Path(path))
