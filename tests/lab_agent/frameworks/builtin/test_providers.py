"""`accelerator` and `provider`. No GPU or NPU is at hand, so their reports are written here."""

import json
from types import SimpleNamespace

import pytest

from ailab.examples import FOLDER
from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from lab_agent.frameworks.builtin.onnx_providers import read_provider
from lab_agent.frameworks.builtin.onnxruntime import OnnxRuntime
from lab_agent.frameworks.builtin.report import Report, Unit
from lab_agent.frameworks.options import Options
from tests.lab_agent.frameworks.runs import run, write_spec

CLASSIFIER = FOLDER / "classifier.onnx"


def provider(target=CLASSIFIER, **settings):
    (cell,) = plan(target, settings=settings).plans[0].cells
    return read_provider(Options(cell))


def adapter(**settings):
    device = SimpleNamespace(info=SimpleNamespace(facts=SimpleNamespace(os="Android")))
    site = SimpleNamespace(context=SimpleNamespace(device=device), pull=lambda name: None)
    return OnnxRuntime(site, SimpleNamespace(provider=provider(**settings)))


def report(**operators):
    units = [Unit(name=f"{name}ExecutionProvider", operators=n) for name, n in operators.items()]
    return Report(units=units)


def write_profile(path, *providers):
    events = []
    for number, name in enumerate(providers):
        event = {"cat": "Node", "name": f"dense{number}_kernel_time", "ts": number, "dur": 7}
        event["args"] = {"op_name": "Gemm", "provider": f"{name}ExecutionProvider"}
        events.append(json.dumps(event))
    path.write_text("[\n" + ",\n".join(events) + "\n]\n")
    return path


@pytest.mark.parametrize(
    ("system", "settings", "name", "options"),
    [
        ("Android", {"accelerator": "cpu"}, "cpu", {}),
        ("Android", {"accelerator": "npu"}, "qnn", {"backend_type": "htp"}),
        ("Android", {"accelerator": "gpu", "provider": "qnn"}, "qnn", {"backend_type": "gpu"}),
        ("Linux", {"accelerator": "GPU"}, "cuda", {}),
        ("Linux", {"accelerator": "gpu", "provider": "TensorrtExecutionProvider"}, "tensorrt", {}),
        (
            "Linux",
            {"provider": "cuda", "provider_options": "a=1,2, b.c=x"},
            "cuda",
            {"a": "1,2", "b.c": "x"},
        ),
    ],
)
def test_an_accelerator_is_a_provider_that_runs_on_it(system, settings, name, options):
    chosen = provider(**settings).on(system)
    assert (chosen.name, chosen.options) == (name, options)


def test_a_spec_gives_a_providers_options_as_a_mapping(tmp_path):
    model = {"format": "onnx", "files": {"model": str(CLASSIFIER)}}
    spec = write_spec(tmp_path, model, provider="nnapi", provider_options={"use_fp16": True})
    assert provider(spec).options == {"use_fp16": "true"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"accelerator": "tpu"}, "one of cpu, gpu, npu"),
        ({"accelerator": "npu", "provider": "xnnpack"}, "xnnpack runs on the cpu"),
        ({"accelerator": "npu", "provider": "nnapi"}, "does not say where it runs"),
        ({"accelerator": "npu", "provider_options": "backend_path=libQnnCpu.so"}, "on the cpu"),
        ({"provider": "qnn", "provider_options": "htp"}, "KEY=VALUE"),
        ({"provider_options": "a=1"}, "needs a provider"),
    ],
)
def test_a_label_that_could_be_wrong_is_refused(settings, said):
    with pytest.raises(UserError, match=said):
        provider(**settings).on("Android")


def test_a_result_says_how_many_operators_ran_on_which_unit():
    conditions = adapter(accelerator="npu").conditions(report(QNN=38, CPU=2))
    assert conditions == {
        "provider": "CPUExecutionProvider, QNNExecutionProvider",
        "compute_units": "38 operators on npu (qnn), 2 on cpu",
    }
    with pytest.raises(UserError, match="QNNExecutionProvider took no operator"):
        adapter(accelerator="npu").conditions(report(QNN=0, CPU=40))


def test_a_library_that_does_not_count_is_believed_only_after_a_profile(tmp_path):
    runtime = adapter(provider="nnapi")
    assert runtime.must_profile_first(True, "1.23.2")
    assert not runtime.must_profile_first(True, "1.24.1")
    with pytest.raises(UserError, match="took no operator"):
        runtime.conditions(report(Nnapi=None))
    runtime.operators(write_profile(tmp_path / "profile", "Nnapi", "CPU", "CPU"))
    units = runtime.conditions(report(Nnapi=None))["compute_units"]
    assert units == "1 operator on nnapi, 2 on cpu"


def test_the_times_of_queueing_a_gpus_work_are_not_stored_as_operator_times(tmp_path):
    runtime = adapter(provider="cuda")
    assert runtime.operators(write_profile(tmp_path / "profile", "CUDA", "CPU")) == []
    assert "No operator times stored" in runtime.conditions(report(CUDA=1))["operators_note"]


@pytest.mark.parametrize("accelerator", ["gpu", "npu"])
def test_an_accelerator_that_the_library_lacks_gives_no_time_of_the_cpu(tmp_path, accelerator):
    done = run(tmp_path, CLASSIFIER, status="USER_ERROR", accelerator=accelerator)
    assert "This build of ONNX Runtime has no provider" in done.error
    assert "runtime_library" in done.error
    assert not done.batches
