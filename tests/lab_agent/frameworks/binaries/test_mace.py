"""mace_run's command line, run against a stand-in for it."""

import numpy as np

from ailab.examples import FOLDER
from tests.lab_agent.frameworks.binaries.specs import MACE, MACE_INPUTS, mean_latencies
from tests.lab_agent.frameworks.runs import run, standin, write_spec


def test_mace_is_not_given_a_file_that_it_would_misread(tmp_path, model):
    np.save(tmp_path / "in.npy", np.ones(3, np.float32))
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, input_files={"in:0": "in.npy"})
    error = run(tmp_path, spec, standin(tmp_path, "mace_run"), status="USER_ERROR").error
    assert error.endswith("input_files.in:0 should hold raw values of four bytes, 12 bytes in all.")


def test_a_mace_run_that_takes_no_runtime_is_not_said_to_have_used_one(tmp_path, model):
    program = standin(tmp_path, "mace_run_1")
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, threads=2)
    assert run(tmp_path, spec, program).given[0]["flags"]["num_threads"] == "2"
    refused = run(tmp_path, spec, program, status="USER_ERROR", runtime="gpu")
    assert 'This mace_run takes no "runtime"' in refused.error
    spec = write_spec(tmp_path, MACE, inputs=MACE_INPUTS, flags={"mace": {"device": ""}})
    assert mean_latencies(run(tmp_path, spec, program, runtime="gpu", tuning=True)) == [1000]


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
    wanted = {"device": "GPU", "gpu_perf_hint": "3", "gpu_priority_hint": "1"}
    assert gpu["flags"].items() >= wanted.items()
    assert [given["env"]["MACE_OPENCL_PROFILING"] for given in (gpu, profiled)] == ["0", "1"]
    assert (gpu["env"]["MACE_TUNING"], gpu["env"]["MACE_LIMIT_OPENCL_KERNEL_TIME"]) == ("0", "1")
    assert mean_latencies(done) == [2000, 1000]
    operators = [result for result in done.batches[1].results if result.scope == "operator"]
    assert [operator.type for operator in operators] == ["conv1"]
    assert done.artifact("mace_cl_compiled_program.bin").read_text() == "kernels"
    assert done.artifact("mace_run.config").read_text() == "work groups"


def test_mace_gets_its_environment_and_files_with_an_embedded_model(tmp_path, model):
    np.array([1, 3, 2], np.float32).tofile(tmp_path / "in.bin")
    options = {
        "out_of_range_check": True,
        "vlog_level": 2,
        "runtime_failure_ratio": 0.25,
        "quantize_stat": True,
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
    (given,) = done.given
    flags = given["flags"]
    env = given["env"]
    wanted = {
        "device": "HEXAGON",
        "input_shape": "1,3:1,2000",
        "input_data_format": "NHWC,NHWC",
    }
    assert flags.items() >= wanted.items()
    files = flags.keys() & {"model_file", "model_data_file", "opencl_binary_file"}
    assert files == {"opencl_binary_file"}
    wanted = {"OUT_OF_RANGE_CHECK": "1", "CPP_MIN_VLOG_LEVEL": "2", "RUNTIME_FAILURE_RATIO": "0.25"}
    wanted |= {"LOG_TENSOR_RANGE": "1", "OPENCL_PROFILING": "1", "OPENCL_QUEUE_WINDOW_SIZE": "4"}
    assert {name: env[f"MACE_{name}"] for name in wanted} == wanted
    assert env["MACE_INTERNAL_STORAGE_PATH"] == env["LD_LIBRARY_PATH"] + "my store"
    assert done.net["max_abs_error"].values == [0]
