"""Sweeps and several models in one command, with no spec."""

import shutil
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

from ailab import UserError, plan
from tests.rig.paths import ROOT
from tests.rig.scripted import report, write_program, write_spec

BENCH = ("--program", "llama-bench", "--local")


@pytest.fixture
def models(ailab):
    shutil.copy(ROOT / "tests/rig/standins/benchmark_tools", "llama-bench")
    Path("q4.gguf").write_text("x" * 400)
    Path("q8.gguf").write_text("x" * 800)


def params_of(document, metric):
    results = document["jobs"][0]["results"]
    return [result["params"] for result in results if result["metric"] == metric]


def test_a_bare_model_s_dimensions_and_options_are_swept(ailab):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 2]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "g", [x], [y])
    opset = helper.make_opsetid("", 17)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[opset]), "m.onnx")
    run = ("run", "m.onnx", "--local", "--set", "iter=2", "--set", "operators=false")

    found = ailab(*run, "--matrix", "n=1, 4", "--matrix", "threads=1", "--json").json
    assert params_of(found, "latency") == [{"n": 1, "threads": 1}, {"n": 4, "threads": 1}]
    found = ailab(*run, "--matrix", 'x="2,2","3,2"', "--json").json
    inputs = {result["conditions"]["inputs"] for result in found["jobs"][0]["results"]}
    assert inputs == {"x [2, 2]", "x [3, 2]"}
    assert "thraeds" in ailab(*run, "--matrix", "thraeds=1,2", status=2).err


@pytest.mark.parametrize("option", ["--set", "--matrix"])
def test_a_gguf_s_prompt_is_swept(ailab, models, option):
    found = ailab("run", "q4.gguf", *BENCH, option, "prompt_tokens=16,64", "--json").json
    assert params_of(found, "time_to_first_token") == [{"prompt_tokens": 16}, {"prompt_tokens": 64}]


def test_a_misspelt_option_of_a_binary_gets_a_suggestion(models):
    with pytest.raises(UserError, match='Did you mean "prompt_tokens"'):
        plan("q4.gguf", program="llama-bench", matrix={"promt_tokens": [8, 16]})


def test_several_models_make_one_table(ailab, models):
    lengths = ("--set", "prompt_tokens=16,64", "--set", "generated_tokens=8")
    shown = ailab("run", "q4.gguf", "q8.gguf", *BENCH, *lengths, "--markdown", "summary.md").out
    header, *rows, note = shown.partition("Language models (medians)\n")[2].splitlines()
    titles = "Model Prompt Generated Size First token Prefill Decoding Memory"
    assert " ".join(header.split()) == titles
    assert [" ".join(row.split()[:-2]) for row in rows] == [
        "q4 16 8 400 B 2 ms 8,000 tok/s 4,000 tok/s",
        "q4 64 8 400 B 2 ms 32,000 tok/s 4,000 tok/s",
        "q8 16 8 800 B 2 ms 8,000 tok/s 4,000 tok/s",
        "q8 64 8 800 B 2 ms 32,000 tok/s 4,000 tok/s",
    ]
    assert "To decode after one, set context_depth" in note
    assert "Stdev" not in shown
    assert "| Prefill | Decoding |" in Path("summary.md").read_text()


def test_one_model_ends_with_its_row_and_keeps_its_statistics(ailab, models):
    statistics, _, table = ailab("run", "q4.gguf", *BENCH).out.partition("Language models")
    assert "Stdev" in statistics
    assert "q4 512 128 400 B 2 ms 256,000 tok/s 64,000 tok/s" in " ".join(table.split())


def test_model_files_of_one_name_stay_apart(models):
    Path("other").mkdir()
    shutil.copy("q8.gguf", "other/q4.gguf")
    work = plan(["q4.gguf", "other/q4.gguf", "q8.gguf", "./q8.gguf"], program="llama-bench")
    assert [planned.cells[0].model.name for planned in work.plans] == [
        "q4.gguf",
        "other/q4.gguf",
        "q8",
    ]


def test_an_axis_replaces_the_spec_s_own(ailab):
    test = {
        "command": report("{size}{batch}"),
        "matrix": {"size": [1, 2, 3], "batch": [1, 2]},
        "exclude": [{"size": 1}, {"size": 2, "batch": 2}],
    }
    cells = plan(write_spec("spec.json", test), matrix={"size": [2, 9]}).plans[0].cells
    assert [tuple(cell.params.values()) for cell in cells] == [(2, 1), (9, 1), (9, 2)]


def test_a_typed_path_is_relative_to_where_it_was_typed(models):
    Path("specs").mkdir()
    Path("specs/q4.gguf").write_text("not this one")
    shutil.copy(ROOT / "ailab/examples/llama_bench.yaml", "specs")
    matrix = {"MODEL": ["q4.gguf", "q8.gguf"]}
    work = plan("specs/llama_bench.yaml", program="llama-bench", matrix=matrix)
    hashes = [cell.model.files["model"].sha256 for cell in work.plans[0].cells]
    assert [work.paths[sha256].stat().st_size for sha256 in hashes] == [400, 800]


def test_each_point_is_compared(ailab):
    write_spec("spec.json", {"command": "{program} {INDEX} {size}"})
    write_program("old", 1000)
    write_program("new", 1200)
    sides = ("--control", "old", "--treatment", "new", "--local", "--json")
    found = ailab("compare", "spec.json", *sides, "--matrix", "size=1,2", status=1).json
    gating = [verdict for verdict in found["comparisons"] if verdict["primary"]]
    assert [verdict["params"] for verdict in gating] == [{"size": 1}, {"size": 2}]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--matrix", "size"), "as KEY=A,B"),
        (("--matrix", "size=1,,2"), 'is no value for "size"'),
        (("--matrix", "depth=1,2"), 'nothing in the spec uses "depth"'),
        (("--matrix", "size=1,2", "--set", "size=1"), "both set and in the matrix"),
        (("--matrix", "input.x=1,2"), "cannot be swept"),
        (("--matrix", "iter=1,many"), "iter"),
    ],
)
def test_a_wrong_sweep_is_refused(ailab, arguments, said):
    write_spec("spec.json", {"command": "echo {size} {iter}"})
    assert said in ailab("check", "spec.json", *arguments, status=2).err


def test_text_is_no_list_of_values(models):
    with pytest.raises(UserError, match="Give a list of values"):
        plan("q4.gguf", program="llama-bench", matrix={"threads": "12"})
