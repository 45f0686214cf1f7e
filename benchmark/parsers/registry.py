"""The formats known."""

from importlib import import_module

from benchmark.parsers.findings import Format

# The modules of formats/ that have a FORMAT.
# Where two parsers give the same metric of one log, the earlier one counts.
_MODULES = (
    "observer",
    "xctest",
    "executorch.benchmark_results",
    "executorch.llm_runner",
    "executorch.executor_runner",
    "onnx_mlir.perf_report",
    "onnx_mlir.run_model",
    "speed_benchmark",
    "faipep_screen",
    "mace",
    "tflite.benchmark_model",
    "caffe",
    "mxnet.profiler",
    "mxnet.metrics",
    "onnxruntime.perf_test",
    "onnxruntime.profile",
    "llama_cpp.bench",
    "llama_cpp.sweep",
    "llama_cpp.perf",
    "llama_benchy",
    "ncnn",
    "mnn.benchmark_out",
    "mnn.llm",
    "trtexec",
    "openvino",
    "mlperf",
    "jetpack",
    "google_benchmark.report",
    "pytest_benchmark",
    "hyperfine",
    "simpleperf",
    "perf_stat",
)


def _load_parsers() -> dict[str, Format]:
    parsers = {}
    for module in _MODULES:
        parser: Format = import_module(f"benchmark.parsers.formats.{module}").FORMAT
        parsers[parser.name] = parser
    return parsers


PARSERS = _load_parsers()
FORMATS = tuple(PARSERS)
