"""A bare model does the work that its user means."""

import os
import shlex
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np
import psutil
import pytest

from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.onnx_models import (
    FLOAT,
    INT64,
    constant,
    echo,
    encoder,
    node,
    products,
    save,
    tensor,
)

QUICK = {"iter": 1, "warmup": 0, "operators": False}


def outputs_of(folder, model, *names, **settings):
    """What a model answers to the inputs that the lab gives it."""
    files = {name: f"{name}.npy" for name in names}
    spec = write_spec(
        folder, {"format": "onnx", "files": {"model": str(model)}}, output_files=files
    )
    done = run(folder, spec, **QUICK, **settings)
    return [np.load(done.artifact(file)) for file in files.values()]


def test_a_sequence_is_128_long_and_its_sizes_are_parameters(tmp_path):
    model = encoder(tmp_path / "m.onnx")
    done = run(tmp_path, model, iter=1, threads=1)
    assert {tuple(sorted(result.params.items())) for result in done.batch.results} == {
        (("batch", 1), ("sequence_length", 128), ("threads", 1))
    }
    shapes = {
        "inputs": "ids [1, 128]",
        "outputs": "hidden [1, 128, 8]",
        "made_up_inputs": "ids (random below 50)",
    }
    assert done.batch.conditions.items() >= shapes.items()
    assert (
        run(tmp_path, model, **QUICK, sequence_length=16).net["latency"].params["sequence_length"]
        == 16
    )


def test_any_other_free_axis_is_asked_for_with_the_options_to_paste(tmp_path):
    model = echo(
        tmp_path / "m.onnx",
        image=(FLOAT, ["batch", 3, "height", "the width"]),
        sound=(FLOAT, [1, None]),
    )
    error = run(tmp_path, model, status="USER_ERROR").error
    options = shlex.split(error.partition("as in: ")[2])
    assert options == ["--set", "height=224", "--set", "the width=224", "--set", "sound=1,128"]
    settings = dict(option.split("=") for option in options[1::2])
    assert (
        run(tmp_path, model, **QUICK, **settings).batch.conditions["inputs"]
        == "image [1, 3, 224, 224], sound [1, 128]"
    )


def test_indices_vary_within_their_table(tmp_path):
    nodes = [
        node("Cast", ["ids"], ["narrow"], to=6),
        node("Gather", ["table", "narrow"], ["rows"], axis=1),
        node("Identity", ["ids"], ["seen"]),
    ]
    outputs = [tensor("rows", FLOAT, None), tensor("seen", INT64, None)]
    model = save(
        tmp_path / "m.onnx",
        nodes,
        [tensor("ids", INT64, [1, 500])],
        outputs,
        [constant("table", np.ones((99, 7)))],
    )
    [seen] = outputs_of(tmp_path, model, "seen")
    assert set(seen.ravel()) == set(range(7))


def test_a_length_follows_its_axis_and_a_voice_keeps_its_speed(tmp_path):
    inputs = {
        "input": (INT64, ["batch_size", "phonemes"]),
        "input_lengths": (INT64, ["batch_size"]),
        "scales": (FLOAT, [3]),
        "position_ids": (INT64, ["batch_size", "phonemes"]),
    }
    model = echo(tmp_path / "m.onnx", **inputs)
    lengths, scales, positions = outputs_of(
        tmp_path, model, *(f"{name}_out" for name in list(inputs)[1:]), phonemes=4
    )
    assert (lengths.tolist(), scales.tolist(), positions.tolist()) == (
        [4],
        [1, 1, 1],
        [[0, 1, 2, 3]],
    )


def test_a_length_that_could_be_of_several_axes_is_asked_for(tmp_path):
    model = echo(tmp_path / "m.onnx", audio=(FLOAT, [1, 80, 300]), length=(INT64, [1]))
    assert "as in: --input length=300" in run(tmp_path, model, status="USER_ERROR").error
    assert outputs_of(tmp_path, model, "length_out", **{"input.length": 250})[0].tolist() == [250]


@pytest.mark.parametrize("data", ["5,6,7", "[5, 6, 7]", "5 6 7", "ids.npy", "ids.csv", "ids.bin"])
def test_real_data_needs_no_spec_and_gives_its_own_length(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    np.save("ids.npy", [[5, 6, 7]]), np.array([5, 6, 7]).tofile("ids.bin")
    (tmp_path / "ids.csv").write_bytes(b"\xef\xbb\xbf5,6,7\r\n")
    model = echo(
        tmp_path / "m.onnx", ids=(INT64, ["batch", "sequence"]), mask=(INT64, ["batch", "sequence"])
    )
    ids, mask = outputs_of(tmp_path, model, "ids_out", "mask_out", **{"input.ids": data})
    assert (ids.tolist(), mask.tolist()) == ([[5, 6, 7]], [[1, 1, 1]])


def test_data_that_cannot_be_used_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = encoder(tmp_path / "m.onnx")
    (tmp_path / "cat.jpg").write_bytes(b"jpeg")
    for data, said in (
        ("missing.npy", "missing.npy does not exist"),
        ("cat.jpg", "is not a tensor"),
        ("", "is empty"),
    ):
        with pytest.raises(UserError, match=said):
            plan(model, settings={"input.ids": data})
    assert (
        "names no file" in run(tmp_path, model, status="USER_ERROR", **{"input.ids": "many"}).error
    )
    assert 'no input "idz"' in run(tmp_path, model, status="USER_ERROR", **{"input.idz": 1}).error


def cores_of_the_runners_threads():
    cores = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            for thread in process.threads() if process.name() == "ailab-runner" else ():
                cores |= os.sched_getaffinity(thread.id)
    return cores


def test_a_pinned_runner_keeps_all_its_threads_on_its_cores(tmp_path):
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        pytest.skip("one core is all that there is to pin to")
    model = products(tmp_path / "m.onnx", 8)
    allowed = set()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, tmp_path, model, pin=cores[0], iter=100, operators=False)
        while not running.done():
            allowed |= cores_of_the_runners_threads()
            wait([running], timeout=0.02)
    done = running.result()
    assert allowed == {cores[0]}
    assert done.batch.conditions["threads"] == 1


@pytest.mark.parametrize("data", ["rows.csv", "[[5, 6, 7], [8, 9, 1]]"])
def test_the_rows_of_a_table_are_the_batch(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("5,6,7\n8,9,1\n")
    model = echo(tmp_path / "m.onnx", ids=(INT64, ["batch", "sequence"]))
    assert outputs_of(tmp_path, model, "ids_out", **{"input.ids": data})[0].tolist() == [
        [5, 6, 7],
        [8, 9, 1],
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n", "holds no values"),
        ("0,1,2\n5,6,7\n", "header=False"),
        ("0,5\n1,25\n", "decimal commas"),
    ],
)
def test_text_that_would_give_a_wrong_shape_is_refused(tmp_path, text, said):
    (tmp_path / "x.csv").write_text(text)
    model = echo(tmp_path / "m.onnx", x=(FLOAT, ["batch", "sequence"]))
    assert (
        said in run(tmp_path, model, status="USER_ERROR", **{"input.x": tmp_path / "x.csv"}).error
    )


def test_integers_do_not_wrap_round_and_other_data_is_other_work(tmp_path):
    int32 = 6
    model, data = echo(tmp_path / "m.onnx", x=(int32, [1])), {"input.x": tmp_path / "x.npy"}
    params = []
    for value in (1, 2):
        np.save(tmp_path / "x.npy", [value])
        params.append(run(tmp_path, model, **QUICK, **data).net["latency"].params["input.x"])
    assert params[0].startswith("x.npy#") and params[0] != params[1]
    np.save(tmp_path / "x.npy", [2**32 + 1])
    assert "do not fit the model's int32" in run(tmp_path, model, status="USER_ERROR", **data).error
