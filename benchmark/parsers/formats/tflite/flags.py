"""What `benchmark_model` only warns of, although it then measures other work than was asked."""

import re

# TFLite's tool and LiteRT's each know one of these, and ignore the other.
PROFILING_FLAGS = ("enable_op_profiling", "use_profiler")

_UNCONSUMED = re.compile(r"Unconsumed cmdline flags: (.+)")
_PROFILING = re.compile(rf"--(?:{'|'.join(PROFILING_FLAGS)})=\w+")
_MISNAMED = re.compile(r"Tensor # \d+ is named (\S+) but flags call it (\S+)")


def without_profiling(flags: str) -> str:
    return " ".join(_PROFILING.sub("", flags).split())


def misread_flags(output: str) -> str | None:
    """What the tool did with its flags, to follow its name. None if it took them as meant."""
    for unconsumed in _UNCONSUMED.findall(output):
        ignored = without_profiling(unconsumed)
        if ignored:
            return f"ignored flags that it does not know: {ignored[:300]}"
    names = dict(_MISNAMED.findall(output))
    for tensor, called in names.items():
        if called in names:
            return (
                f"takes inputs by their order, and gave {tensor} the shape of {called}. "
                "List them in the model's order."
            )
    return None
