"""Each example spec, run against a stand-in for its binary."""

import numpy as np
import pytest

from ailab.examples import FOLDER
from ailab.planning.plans import check, plan
from lab_agent.frameworks import FRAMEWORKS, recipe_for
from tests.lab_agent.frameworks.binaries.specs import MACE, MACE_INPUTS, mean_latencies
from tests.lab_agent.frameworks.runs import run, standin, write_spec
from tests.rig.lab import SAMPLE
from tests.rig.scripted import report


@pytest.mark.parametrize("example", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_is_valid_and_says_what_it_needs(example):
    for note in check(example):
        assert note.removeprefix("needs ").removesuffix("...") in example.read_text()


def test_the_examples_that_need_nothing_run_as_they_are(tmp_path):
    assert len(run(tmp_path, FOLDER / "shell.yaml").net["latency"].values) == 5
    *speed, accuracy = run(tmp_path, FOLDER / "onnx.yaml", operators=False).batches
    assert [batch.conditions["inputs"] for batch in speed] == [
        "features [1, 4]",
        "features [256, 4]",
    ]
    figures = {result.metric: result.values[0] for result in accuracy.results}
    assert figures["max_abs_error"] < 1e-6
    assert figures["top3_agreement"] == 1


def test_caffe2_gets_one_launch_for_each_shape(tmp_path):
    for name in ("predict_net.pb", "init_net.pb"):
        (tmp_path / name).write_text(name)
    done = run(
        tmp_path, FOLDER / "caffe2.yaml", standin(tmp_path, "caffe2_benchmark"), MODEL_DIR=tmp_path
    )
    assert [given["flags"]["input_dims"] for given in done.given] == ["1,3,224,224", "4,3,224,224"]
    wanted = {
        "input": "data",
        "input_type": "float",
        "warmup": "5",
        "iter": "50",
        "run_individual": "true",
    }
    assert done.given[0]["flags"].items() >= wanted.items()
    assert mean_latencies(done) == [2000, 2000]
    assert done.batches[0].graph_format == "caffe2"


def test_caffe2s_text_output_is_compared_without_its_line_of_dimensions(tmp_path, model):
    np.save(tmp_path / "golden.npy", [[1, 5, 2], [9, 0, 4.5]])
    test = {"input_files": {"gpu_0/data": "model"}, "golden": {"gpu_0/prob": "golden.npy"}}
    spec = write_spec(tmp_path, {"format": "caffe2", "files": {"predict": "model"}}, **test)
    done = run(tmp_path, spec, standin(tmp_path, "caffe2_benchmark"))
    assert done.given[0]["flags"].items() >= {"input": "gpu_0/data", "output": "gpu_0/prob"}.items()
    assert done.net["max_abs_error"].values == [0.5]


def test_caffe2_gets_a_type_for_each_input(tmp_path, model):
    inputs = {
        "image": {"shapes": [[1, 3]], "type": "uint8_t"},
        "box": {"shapes": [[4]]},
        "info": {"shapes": [[3]]},
    }
    spec = write_spec(tmp_path, {"format": "caffe2", "files": {"predict": "model"}}, inputs=inputs)
    flags = run(tmp_path, spec, standin(tmp_path, "caffe2_benchmark")).given[0]["flags"]
    assert (flags["input_dims"], flags["input_type"]) == ("1,3;4;3", "uint8_t;float;float")


def test_tflite_finds_the_file_of_an_input_with_a_colon_in_its_name(tmp_path, model):
    test = {
        "inputs": {"serving_default_x:0": {"shapes": [[1]]}},
        "input_files": {"serving_default_x:0": "model"},
    }
    spec = write_spec(
        tmp_path,
        {"format": "tflite", "files": {"graph": "model"}},
        operators=False,
        warmup=0,
        **test,
    )
    flags = run(tmp_path, spec, standin(tmp_path, "benchmark_model")).given[0]["flags"]
    assert flags["input_layer_value_files"].startswith("serving_default_x::0:/")


def test_switches_are_written_as_each_tool_reads_them(tmp_path, model):
    own = {"llama-bench": {"flash-attn": True, "mmap": False, "no-warmup": True, "progress": False}}
    spec = write_spec(
        tmp_path, {"format": "gguf", "files": {"m": "model"}}, flags=own, iter=2, generated_tokens=4
    )
    flags = run(tmp_path, spec, standin(tmp_path, "llama-bench")).given[0]["flags"]
    assert (flags["flash_attn"], flags["mmap"], flags["no_warmup"]) == ("1", "0", True)
    spec = write_spec(
        tmp_path,
        {"format": "onnx-mlir", "files": {"m": "model"}},
        flags={"onnx-mlir": {"verbose": True}},
    )
    flags = run(tmp_path, spec, standin(tmp_path, "run-onnx-lib")).given[0]["flags"]
    assert flags["verbose"] is True


def test_pytorch_reports_every_sample(tmp_path, model):
    program = standin(tmp_path, "speed_benchmark_torch")
    done = run(tmp_path, FOLDER / "pytorch.yaml", program, MODEL=model, threads=3)
    wanted = {"input_dims": "1,3,224,224", "input_type": "float"}
    assert done.given[0]["flags"].items() >= wanted.items()
    assert done.given[0]["env"]["OMP_NUM_THREADS"] == "3"
    assert done.net["latency"].values == [2000] * 50


@pytest.mark.parametrize("tool", ["benchmark_model", "litert_benchmark_model"])
def test_tflites_latency_comes_from_the_launch_that_was_not_profiled(tmp_path, model, tool):
    done = run(tmp_path, FOLDER / "tflite.yaml", standin(tmp_path, tool), MODEL=model, threads=4)
    wanted = {"num_runs": "50", "min_secs": "0", "num_threads": "4", "use_gpu": "false"}
    assert done.given[0]["flags"].items() >= wanted.items()
    assert mean_latencies(done) == [2000]
    assert [operator.op_type for operator in done.operators] == ["CONV_2D"]


def test_no_number_is_stored_for_shapes_that_benchmark_model_did_not_take(tmp_path, model):
    def spec(*names):
        inputs = {name: {"shapes": [[1, len(name)]]} for name in names}
        return write_spec(
            tmp_path, {"format": "tflite", "files": {"graph": "model"}}, inputs=inputs
        )

    tflite = standin(tmp_path, "benchmark_model")
    litert = standin(tmp_path, "litert_benchmark_model")
    flags = run(tmp_path, spec("image", "mask"), tflite).given[0]["flags"]
    assert flags["input_layer_shape"] == "1,5:1,4"
    swapped = run(tmp_path, spec("mask", "image"), tflite, status="USER_ERROR")
    assert "gave image the shape of mask" in swapped.error
    ignored = run(tmp_path, spec("image"), litert, status="USER_ERROR")
    assert ignored.error.endswith("does not know: --input_layer=image --input_layer_shape=1,5")
    assert not any(batch.results for batch in swapped.batches + ignored.batches)


def test_a_program_replaces_the_built_in_runner(tmp_path):
    done = run(tmp_path, FOLDER / "caffe.yaml", standin(tmp_path, "caffe"), gpu=0)
    wanted = {"command": "time", "phase": "TEST", "iterations": "50", "gpu": "0"}
    assert done.given[0]["flags"].items() >= wanted.items()
    assert mean_latencies(done) == [2000]
    assert done.operators[0].type == "conv1"


def test_llama_bench_gets_no_warm_up_and_each_flag_once(tmp_path, model):
    test = {"iter": 2, "warmup": 0, "generated_tokens": 4, "flags": {"llama-bench": {"n_gen": 8}}}
    spec = write_spec(tmp_path, {"format": "gguf", "files": {"m": "model"}}, **test)
    flags = run(tmp_path, spec, standin(tmp_path, "llama-bench")).given[0]["flags"]
    assert (flags["n_gen"], flags["no_warmup"]) == ("8", True)


def test_run_onnx_lib_gets_shapes_and_a_switch_that_is_off(tmp_path, model):
    inputs = {"ids": {"shapes": [[1, 128]]}, "2": {"shapes": [[4]]}}
    test = {"inputs": inputs, "flags": {"onnx-mlir": {"reuse": False}}}
    spec = write_spec(tmp_path, {"format": "onnx-mlir", "files": {"m": "model"}}, **test)
    flags = run(tmp_path, spec, standin(tmp_path, "run-onnx-lib")).given[0]["flags"]
    assert (flags["shape_info"], flags["reuse"]) == ("0:1x128,2:4", "false")


@pytest.mark.parametrize("name", ["pytorch", "caffe2"])
def test_threads_size_the_pool_of_a_mobile_build(tmp_path, model, rack, name):
    rack.phone()
    (tmp_path / "tool").write_text(f'#!/system/bin/sh\necho "Flags: $*."; {SAMPLE}\n')
    (tmp_path / "tool").chmod(0o755)
    spec = write_spec(
        tmp_path, {"format": name, "files": {"m": "model"}}, inputs=MACE_INPUTS, threads=3
    )
    done = run(tmp_path, spec, tmp_path / "tool", platform="android")
    assert " --pthreadpool_size=3.\n" in done.log


def test_llama_bench_reports_every_repetition(tmp_path, model):
    done = run(tmp_path, FOLDER / "llama_bench.yaml", standin(tmp_path, "llama-bench"), MODEL=model)
    assert done.net["tokens_per_second"].values == [8000] * 5


def test_onnx_mlirs_instrument_file_is_read_without_its_warm_ups(tmp_path, model):
    program = standin(tmp_path, "run-onnx-lib")
    done = run(tmp_path, FOLDER / "onnx_mlir.yaml", program, MODEL=model, launches=2)
    assert done.net["latency"].values == pytest.approx([2000] * 20)
    assert done.artifact("instrument.log").read_text().count("==START-REPORT==") == 12
    command = "{program} --iterations 3 {files.model}"
    own = write_spec(
        tmp_path, {"format": "onnx-mlir", "files": {"model": "model"}}, command=command, warmup=2
    )
    assert run(tmp_path, own, program).net["latency"].values == pytest.approx([2000])


def test_own_commands_keep_the_models_graph(tmp_path, model):
    command = "{program} --graph={files.graph}"
    spec = write_spec(tmp_path, {"format": "tflite", "files": {"graph": "model"}}, command=command)
    done = run(tmp_path, spec, standin(tmp_path, "benchmark_model"))
    assert mean_latencies(done) == [2000]
    assert done.batch.graph_format == "tflite"
    assert len(done.given) == 1


def test_a_value_stays_one_word_of_text(tmp_path, model):
    text = 'a b\'; echo "$HOME" `id` & #'
    test = {
        "inputs": {"x": {"shapes": [[1]], "type": text}},
        "flags": {"pytorch": {"no_inputs": text}},
    }
    spec = write_spec(tmp_path, {"format": "pytorch", "files": {"model": "model"}}, **test)
    flags = run(tmp_path, spec, standin(tmp_path, "speed_benchmark_torch")).given[0]["flags"]
    assert (flags["input_type"], flags["no_inputs"]) == (text, text)


def test_only_a_bundle_for_a_phone_is_safe_on_the_agents_host(tmp_path, model):
    def is_safe(name):
        fields = MACE | {"format": name, "files": {"model": "model"}}
        inputs = MACE_INPUTS if name in ("mace", "pytorch") else {}
        spec = write_spec(tmp_path, fields, inputs=inputs)
        return recipe_for(plan(spec, program=program).plans[0].cells[0]).safe_on_host

    program = standin(tmp_path, "bundle.zip")
    assert [name for name in FRAMEWORKS if is_safe(name)] == ["executorch", "xctest"]


@pytest.mark.parametrize(
    ("system", "variable"), [("Linux", "LD_LIBRARY_PATH"), ("Darwin", "DYLD_LIBRARY_PATH")]
)
def test_libraries_are_found_by_the_variable_that_the_system_reads(
    tmp_path, monkeypatch, system, variable
):
    monkeypatch.setattr("platform.system", lambda: system)
    (tmp_path / "libnet.so").write_text("library")
    command = f'test -f "${variable}/libnet.so" && {report(1)}'
    spec = write_spec(tmp_path, {"libraries": ["libnet.so"]}, command=command)
    assert run(tmp_path, spec).net["latency"]
