"""Each example spec, run against a stand-in for its binary."""

import re

import numpy as np
import pytest

from ailab.examples import FOLDER
from ailab.planning.plans import check, plan
from benchmark.core.errors import UserError
from lab_agent.frameworks import FRAMEWORKS, recipe_for
from tests.lab_agent.frameworks.runs import run, standin, write_spec
from tests.rig.lab import SAMPLE
from tests.rig.scripted import report

MACE = {"format": "mace", "outputs": {"out/prob:0": [1, 3]}}
MACE_INPUTS = {"in:0": {"shapes": [[1, 3]]}, "mask": {"shapes": [[1, 2000]]}}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model").write_text("weights")
    return tmp_path / "model"


def mean_latencies(done):
    found = [result for batch in done.batches for result in batch.results if result.scope == "net"]
    return [round(result.statistics().mean) for result in found if result.metric == "latency"]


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
    assert (mean_latencies(done), done.batches[0].graph_format) == ([2000, 2000], "caffe2")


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
    assert (
        run(tmp_path, spec, standin(tmp_path, "run-onnx-lib")).given[0]["flags"]["verbose"] is True
    )


def test_mace_is_not_given_a_file_that_it_would_misread(tmp_path, model):
    np.save(tmp_path / "in.npy", np.ones(3, np.float32))
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, input_files={"in:0": "in.npy"})
    error = run(tmp_path, spec, standin(tmp_path, "mace_run"), status="USER_ERROR").error
    assert error.endswith("input_files.in:0 should hold raw values of four bytes, 12 bytes in all.")


def test_pytorch_reports_every_sample(tmp_path, model):
    done = run(
        tmp_path,
        FOLDER / "pytorch.yaml",
        standin(tmp_path, "speed_benchmark_torch"),
        MODEL=model,
        threads=3,
    )
    assert (
        done.given[0]["flags"].items()
        >= {"input_dims": "1,3,224,224", "input_type": "float"}.items()
    )
    assert (done.net["latency"].values, done.given[0]["env"]["OMP_NUM_THREADS"]) == (
        [2000] * 50,
        "3",
    )


@pytest.mark.parametrize("tool", ["benchmark_model", "litert_benchmark_model"])
def test_tflites_latency_comes_from_the_launch_that_was_not_profiled(tmp_path, model, tool):
    done = run(tmp_path, FOLDER / "tflite.yaml", standin(tmp_path, tool), MODEL=model, threads=4)
    wanted = {"num_runs": "50", "min_secs": "0", "num_threads": "4", "use_gpu": "false"}
    assert done.given[0]["flags"].items() >= wanted.items()
    assert (mean_latencies(done), [operator.op_type for operator in done.operators]) == (
        [2000],
        ["CONV_2D"],
    )


def test_no_number_is_stored_for_shapes_that_benchmark_model_did_not_take(tmp_path, model):
    def spec(*names):
        inputs = {name: {"shapes": [[1, len(name)]]} for name in names}
        return write_spec(
            tmp_path, {"format": "tflite", "files": {"graph": "model"}}, inputs=inputs
        )

    tflite, litert = (
        standin(tmp_path, "benchmark_model"),
        standin(tmp_path, "litert_benchmark_model"),
    )
    assert (
        run(tmp_path, spec("image", "mask"), tflite).given[0]["flags"]["input_layer_shape"]
        == "1,5:1,4"
    )
    swapped = run(tmp_path, spec("mask", "image"), tflite, status="USER_ERROR")
    assert "gave image the shape of mask" in swapped.error
    ignored = run(tmp_path, spec("image"), litert, status="USER_ERROR")
    assert ignored.error.endswith("does not know: --input_layer=image --input_layer_shape=1,5")
    assert not [result for batch in swapped.batches + ignored.batches for result in batch.results]


def test_a_program_replaces_the_built_in_runner(tmp_path):
    done = run(tmp_path, FOLDER / "caffe.yaml", standin(tmp_path, "caffe"), gpu=0)
    assert (
        done.given[0]["flags"].items()
        >= {"command": "time", "phase": "TEST", "iterations": "50", "gpu": "0"}.items()
    )
    assert (mean_latencies(done), done.operators[0].type) == ([2000], "conv1")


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
    assert (
        " --pthreadpool_size=3.\n" in run(tmp_path, spec, tmp_path / "tool", platform="android").log
    )


def test_a_mace_run_that_takes_no_runtime_is_not_said_to_have_used_one(tmp_path, model):
    program = standin(tmp_path, "mace_run_1")
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, threads=2)
    assert run(tmp_path, spec, program).given[0]["flags"]["num_threads"] == "2"
    refused = run(tmp_path, spec, program, status="USER_ERROR", runtime="gpu")
    assert 'This mace_run takes no "runtime"' in refused.error
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, flags={"mace": {"device": ""}})
    assert mean_latencies(run(tmp_path, spec, program, runtime="gpu", tuning=True)) == [1000]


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
    assert (mean_latencies(done), done.batch.graph_format, len(done.given)) == ([2000], "tflite", 1)


def test_mace_tunes_first_and_hands_back_the_opencl_files(tmp_path):
    for name in ("mobilenet_v1.pb", "mobilenet_v1.data", "libmace.so", "libc++_shared.so"):
        (tmp_path / name).write_text(name)
    done = run(tmp_path, FOLDER / "mace.yaml", standin(tmp_path, "mace_run"), BUILD=tmp_path)
    cpu, _, gpu, profiled = done.given
    wanted = {
        "device": "CPU",
        "round": "100",
        "restart_round": "2",
        "omp_num_threads": "4",
        "cpu_affinity_policy": "1",
    }
    assert cpu["flags"].items() >= wanted.items()
    assert (
        gpu["flags"].items()
        >= {"device": "GPU", "gpu_perf_hint": "3", "gpu_priority_hint": "1"}.items()
    )
    assert [given["env"]["MACE_OPENCL_PROFILING"] for given in (gpu, profiled)] == ["0", "1"]
    assert (gpu["env"]["MACE_TUNING"], gpu["env"]["MACE_LIMIT_OPENCL_KERNEL_TIME"]) == ("0", "1")
    assert mean_latencies(done) == [2000, 1000]
    assert [result.type for result in done.batches[1].results if result.scope == "operator"] == [
        "conv1"
    ]
    assert done.artifact("mace_cl_compiled_program.bin").read_text() == "kernels"
    assert done.artifact("mace_run.config").read_text() == "work groups"


def test_mace_gets_its_environment_and_files_with_an_embedded_model(tmp_path, model):
    np.array([1, 3, 2], np.float32).tofile(tmp_path / "in.bin")
    options = {
        "out_of_range_check": True,
        "vlog_level": 2,
        "runtime_failure_ratio": 0.25,
        "quantize_stat": True,
    }
    options |= {
        "internal_storage_path": "{TGTDIR}my store",
        "opencl_profiling": True,
        "opencl_queue_window_size": 4,
    }
    test = {
        "inputs": MACE_INPUTS,
        "input_files": {"in:0": "in.bin"},
        "golden": {"out/prob:0": "in.bin"},
        **options,
    }
    spec = write_spec(
        tmp_path, MACE | {"files": {"opencl_binary": "model", "opencl_parameter": "model"}}, **test
    )
    done = run(tmp_path, spec, standin(tmp_path, "mace_run"), runtime="dsp")
    ((flags, env),) = [(given["flags"], given["env"]) for given in done.given]
    assert (
        flags.items()
        >= {
            "device": "HEXAGON",
            "input_shape": "1,3:1,2000",
            "input_data_format": "NHWC,NHWC",
        }.items()
    )
    assert flags.keys() & {"model_file", "model_data_file", "opencl_binary_file"} == {
        "opencl_binary_file"
    }
    wanted = {"OUT_OF_RANGE_CHECK": "1", "CPP_MIN_VLOG_LEVEL": "2", "RUNTIME_FAILURE_RATIO": "0.25"}
    wanted |= {"LOG_TENSOR_RANGE": "1", "OPENCL_PROFILING": "1", "OPENCL_QUEUE_WINDOW_SIZE": "4"}
    assert {name: env[f"MACE_{name}"] for name in wanted} == wanted
    assert env["MACE_INTERNAL_STORAGE_PATH"] == env["LD_LIBRARY_PATH"] + "my store"
    assert done.net["max_abs_error"].values == [0]


def test_a_value_stays_one_word_of_text(tmp_path, model):
    text = 'a b\'; echo "$HOME" `id` & #'
    test = {
        "inputs": {"x": {"shapes": [[1]], "type": text}},
        "flags": {"pytorch": {"no_inputs": text}},
    }
    spec = write_spec(tmp_path, {"format": "pytorch", "files": {"model": "model"}}, **test)
    flags = run(tmp_path, spec, standin(tmp_path, "speed_benchmark_torch")).given[0]["flags"]
    assert (flags["input_type"], flags["no_inputs"]) == (text, text)


@pytest.mark.parametrize(
    ("model_fields", "test", "said"),
    [
        ({"format": "tflte"}, {}, 'Did you mean "tflite"?'),
        ({"format": "onnx", "files": {}}, {}, 'needs an entry "model"'),
        ({"format": "onnx"}, {"iter": 0}, "iter should be a whole number from 1"),
        ({"format": "onnx"}, {"threads": "many"}, "threads should be a whole number"),
        ({"format": "onnx"}, {"python": "venv/bin/python"}, "should be an absolute path"),
        (
            {"format": "tflite"},
            {"flags": {"tflte": {"use_gpu": True}}},
            'should have the key "tflite"',
        ),
        ({"format": "pytorch"}, {}, 'needs "inputs"'),
        ({"format": "caffe2"}, {"output_files": {"prob": "out.txt"}}, 'should be named "prob.txt"'),
        ({}, {"command": "true", "golden": {"prob": "model"}}, 'has no output "prob"'),
        (MACE, {}, 'needs "inputs" and "outputs"'),
        (MACE, {"inputs": MACE_INPUTS, "runtime": "npu"}, "runtime should be one of cpu, gpu, dsp"),
        (MACE, {"inputs": MACE_INPUTS, "tuning": True}, "for runtime gpu"),
        (
            MACE,
            {"inputs": MACE_INPUTS, "gpu_perf_hint": 4},
            "one of default, low, normal, high, 0, 1, 2, 3",
        ),
        (MACE, {"inputs": MACE_INPUTS, "runtime_failure_ratio": 1.5}, "from 0 to 1"),
        (MACE, {"inputs": MACE_INPUTS, "outputs": ["prob"]}, "should give each tensor one shape"),
    ],
)
def test_a_spec_that_cannot_be_launched_names_its_field(tmp_path, model, model_fields, test, said):
    with pytest.raises(UserError, match=re.escape(said)):
        check(write_spec(tmp_path, {"files": {"model": "model"}, **model_fields}, **test))


APP = {"app": {"package": "com.example", "activity": ".Main"}}
FILES = {"input_files": {"x": "model"}}
SHAPES = {"inputs": {"x": {"shapes": [[1]]}}}
ON_ANDROID = {"format": "executorch", "platform": "android", "files": {"model": "m.pte"}}


@pytest.mark.parametrize(
    ("model_fields", "test", "said"),
    [
        ({"format": "caffe"}, {"warmup": 5}, "caffe time always makes one warm-up run"),
        ({"format": "caffe"}, SHAPES, '"inputs" would not reach caffe time'),
        ({"format": "caffe2"}, FILES | {"inputs": MACE_INPUTS}, "inputs.in:0 needs a file too"),
        ({"format": "gguf"}, {"warmup": 3}, "warmup should be a whole number from 0 to 1"),
        ({"format": "gguf"}, SHAPES, '"inputs" would not reach llama-bench'),
        ({"format": "onnx-mlir"}, FILES, '"input_files" would not reach run-onnx-lib'),
        (
            {"format": "pytorch"},
            SHAPES | FILES,
            '"input_files" would not reach speed_benchmark_torch',
        ),
        (
            {"format": "xctest"},
            {"flags": {"xctest": {"a": 1}}},
            '"flags" would not reach the test bundle',
        ),
        (MACE, {"inputs": MACE_INPUTS, "warmup": 0}, "mace_run always makes one warm-up run"),
        (ON_ANDROID, {"method": "encode"}, "method should be one of forward"),
        (ON_ANDROID, SHAPES, '"inputs" would not reach ExecuTorch\'s app'),
        (ON_ANDROID | {"files": {"model": "m.pte", "draft": "a.pte"}}, {}, "the only file"),
        (ON_ANDROID, {"threads": 4}, '"threads" would not reach the program'),
        ({"format": "xctest"}, {"iter": 5}, '"iter" would not reach the program'),
        ({"format": "tflite", "provider": "cuda"}, {}, '"provider" would not reach the program'),
        ({"format": "gguf"}, {"operators": True}, '"operators" would not reach the program'),
        ({"format": "gguf"}, {"matrix": {"batch": [1, 8]}}, '"batch" would not reach the program'),
        (APP, {"warmup": 0}, '"warmup" would not reach the program'),
        (APP, {"env": {"A": "1"}}, '"env" would not reach the app'),
    ],
)
def test_what_would_not_reach_the_tool_is_refused(tmp_path, model, model_fields, test, said):
    spec = write_spec(tmp_path, {"files": {"model": "model"}, **model_fields}, **test)
    with pytest.raises(UserError, match=re.escape(said)):
        check(spec, program=standin(tmp_path, "tool"))


def test_a_matrix_key_may_reach_the_tool_by_a_flag_or_a_files_name(tmp_path):
    (tmp_path / "q4.gguf").write_text("weights")
    matrix = {"batch": [1, 8], "size": ["q4"], "launches": [1]}
    test = {
        "matrix": matrix,
        "flags": {"llama-bench": {"batch-size": "{batch}"}},
        "operators": False,
    }
    spec = write_spec(tmp_path, {"format": "gguf", "files": {"m": "{size}.gguf"}}, **test)
    assert len(plan(spec, program=standin(tmp_path, "llama-bench")).plans[0].cells) == 2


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
    assert run(tmp_path, write_spec(tmp_path, {"libraries": ["libnet.so"]}, command=command)).net[
        "latency"
    ]
