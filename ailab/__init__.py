"""The Python API of ailab. Only `__version__` and the names in `__all__` are public.

import ailab

report = ailab.Client().run("model.onnx", devices="host")
print(report.result_url, report.jobs[0].results[0].p50)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ailab.client import Client
    from ailab.comparing import plan_comparison
    from ailab.examples import onnx_model
    from ailab.local import run_local
    from ailab.logs import read_log
    from ailab.planning import Work, check, plan
    from benchmark.core.batch import Batch, Revision
    from benchmark.core.errors import AilabError, LabError, UserError
    from benchmark.core.measurement import Measurement
    from benchmark.core.result import Result
    from benchmark.core.status import Status
    from benchmark.core.verdicts.comparison import Comparison
    from benchmark.core.wire import JobReport, RunReport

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
_MODULES = {
    "ailab.client": ["Client"],
    "ailab.comparing": ["plan_comparison"],
    "ailab.examples": ["onnx_model"],
    "ailab.local": ["run_local"],
    "ailab.logs": ["read_log"],
    "ailab.planning": ["Work", "check", "plan"],
    "benchmark.core.batch": ["Batch", "Revision"],
    "benchmark.core.errors": ["AilabError", "LabError", "UserError"],
    "benchmark.core.measurement": ["Measurement"],
    "benchmark.core.result": ["Result"],
    "benchmark.core.status": ["Status"],
    "benchmark.core.verdicts.comparison": ["Comparison"],
    "benchmark.core.wire": ["JobReport", "RunReport"],
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("ailab")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ailab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
