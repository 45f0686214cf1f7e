"""The Python API of ailab. Only `__version__` and the names in `__all__` are public.

import ailab

report = ailab.Client().run("model.onnx", devices="host")
print(report.result_url, report.jobs[0].results[0].p50)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ailab.client.local import run_local
    from ailab.client.remote import Client
    from ailab.examples import onnx_model
    from ailab.planning.comparisons import plan_comparison
    from ailab.planning.plans import Work, check, plan
    from benchmark.core.errors import AilabError, LabError, UserError
    from benchmark.core.protocol.client_messages import JobReport, RunReport
    from benchmark.core.results.batch import Batch, Revision
    from benchmark.core.results.measurement import Measurement
    from benchmark.core.results.result import Result
    from benchmark.core.status import Status
    from benchmark.core.verdicts.comparison import Comparison
    from benchmark.parsers.log_files import read_log

__all__ = [
    "AilabError",
    "Batch",
    "Client",
    "Comparison",
    "JobReport",
    "LabError",
    "Measurement",
    "Result",
    "Revision",
    "RunReport",
    "Status",
    "UserError",
    "Work",
    "check",
    "onnx_model",
    "plan",
    "plan_comparison",
    "read_log",
    "run_local",
]

# Every command imports this package, so a name's module is loaded only when the name is used.
# Planning alone would add 280 ms to `ailab --help`.
_MODULES = {
    "ailab.client.remote": ["Client"],
    "ailab.planning.comparisons": ["plan_comparison"],
    "ailab.examples": ["onnx_model"],
    "ailab.client.local": ["run_local"],
    "benchmark.parsers.log_files": ["read_log"],
    "ailab.planning.plans": ["Work", "check", "plan"],
    "benchmark.core.results.batch": ["Batch", "Revision"],
    "benchmark.core.errors": ["AilabError", "LabError", "UserError"],
    "benchmark.core.results.measurement": ["Measurement"],
    "benchmark.core.results.result": ["Result"],
    "benchmark.core.status": ["Status"],
    "benchmark.core.verdicts.comparison": ["Comparison"],
    "benchmark.core.protocol.client_messages": ["JobReport", "RunReport"],
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        # This takes 40 ms to import.
        from importlib.metadata import version

        return version("ailab")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ailab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
