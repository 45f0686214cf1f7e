"""What the tools of llama.cpp say of their set-up as they start."""

import re
from pathlib import PureWindowsPath

from benchmark.parsers.findings import Pairs, pairs
from benchmark.parsers.readers.gpus import GgmlGpus, GpuFaults

_MODEL = re.compile(
    r"loaded meta data with [^/\\]{1,80}? from (.{1,500}?) \(version"
    r"|^model ++: (\S++)$"  # llama-cli's banner
)
_BUILD = re.compile(
    r"(?:main: )?build ?[:=] \d++ \((\w{6,40}+)\)"
    r"|build(?:_info)? *+: b\d++-(\w{6,40}+)"  # llama-cli's banner
)
_THREADS = re.compile(r"^system_info: n_threads = (\d{1,9}+)")
_OFFLOADED = re.compile(r"offloaded (\d{1,9}+)/\d++ layers to GPU")


class Startup:
    """The set-up that holds at a line of the log, fed a line at a time."""

    def __init__(self) -> None:
        self.model = ""
        self.faults = GpuFaults()
        self._gpus = GgmlGpus()
        self._settings: dict[str, str | int] = {"framework": "llama.cpp"}

    def take(self, line: str) -> None:
        if "model" in line and (model := _MODEL.search(line)):
            self.model = PureWindowsPath(model[1] or model[2]).stem
            self.faults = GpuFaults()
        elif build := _BUILD.match(line):
            self._settings = {"framework": "llama.cpp", "build_commit": build[1] or build[2]}
            self._gpus.end_run()
        elif threads := _THREADS.match(line):
            self._settings["n_threads"] = int(threads[1])
        elif "offloaded" in line and (offloaded := _OFFLOADED.search(line)):
            self._settings["n_gpu_layers"] = int(offloaded[1])
        elif not self._gpus.take(line):
            self.faults.take(line)

    def settings(self, **more: str | int) -> Pairs:
        """Those of a result that has just been printed."""
        return pairs(self._settings | {"gpu": self._gpus.of_result()} | more)
