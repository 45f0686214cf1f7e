import numpy as np
import onnx
import pytest

from tests.lab_agent.frameworks.native.launches import start_taking_turns, take_turn
from tests.lab_agent.frameworks.native.models import ROWS, chain
from tests.rig.onnx_decoders import decoder
from tests.rig.onnx_models import FLOAT, INT64, constant, node, save, tensor
from tests.rig.plain_decoder import POSITIONS, PROMPT, WIDTH, plain_logits, plain_tokens

FLOAT16, INT32 = onnx.TensorProto.FLOAT16, onnx.TensorProto.INT32
LOGITS = 4


def bound(runner, model, tokens=PROMPT, context=POSITIONS):
    """The options that give each of a decoder's inputs its file and its role."""
    graph = onnx.load(model).graph
    outputs = [output.name for output in graph.output]
    roles = {
        "input_ids": ([tokens], "--tokens", outputs.index("logits")),
        "attention_mask": (np.ones((1, context)), "--mask"),
        "position_ids": ([np.arange(context)], "--positions"),
        "use_cache_branch": ([True], "--cache-flag"),
    }
    options = []
    for given in graph.input:
        if given.name.startswith("past_"):
            present = outputs.index(given.name.replace("past_key_values", "present"))
            roles[given.name] = (np.zeros((1, 1, 0, WIDTH)), "--cache", present)
        values, *role = roles[given.name]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(given.type.tensor_type.elem_type)
        values = np.asarray(values, dtype)
        values.tofile(runner.folder / given.name)
        options += ["--input", f"{','.join(map(str, values.shape))}:{given.name}", *role]
    return options


def lengths(prompt=7, generated=20, depth=0):
    return ["--prompt-tokens", prompt, "--generated-tokens", generated, "--context-depth", depth]


@pytest.fixture
def model(tmp_path):
    return decoder(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    "form", [{}, {"merged": True}, {"positions": False}, {"cache": FLOAT16, "ids": INT32}], ids=str
)
@pytest.mark.parametrize("depth", [0, 4])
def test_the_tokens_are_those_of_a_plain_loop_with_no_cache(runner, tmp_path, form, depth):
    model = decoder(tmp_path / "m.onnx", **form)
    options = [*bound(runner, model), *lengths(len(PROMPT) - depth, 20, depth)]
    report = runner.report(model, *options, "--warmup", 1, "--runs", 2, "--later-load")
    expected = plain_tokens(PROMPT, 21)
    assert len(set(expected)) > 8
    assert report["tokens"] == expected
    assert report["outputs"][0]["shape"] == [1, 1, len(PROMPT) + 20, WIDTH]

    steps = np.array(report["steps"])
    assert steps.shape == (2, 21) and steps.min() > 0
    assert all(steps.sum(axis=1) <= np.add(report["latency"], 0.1))


def test_a_sustained_run_keeps_the_steps_of_the_generations_that_it_keeps(runner, model):
    options = [*bound(runner, model), *lengths(generated=2), "--warmup", 1]
    report = runner.report(model, *options, "--runs", 30, "--duration", 1)
    steps = np.array(report["steps"])
    assert steps.shape == (30, 3) and report["runs"] > 30
    # Another generation's steps would not all fit within these.
    assert all(steps.sum(axis=1) <= np.add(report["latency"], 0.1))


def test_a_forced_generation_reads_the_files_tokens(runner, model):
    options = [*bound(runner, model), *lengths(3, 4), "--forced"]
    *_, logits = runner.outputs(model, *options, count=LOGITS + 1)
    np.testing.assert_allclose(logits, [[plain_logits(PROMPT)]], atol=1e-3)


@pytest.mark.parametrize("kind", [FLOAT, FLOAT16])
def test_the_first_of_the_highest_scores_is_chosen_whatever_their_signs(runner, tmp_path, kind):
    scores = [[-3, -np.inf, -1, -1], [-0.0, 0, -2, -1], [-9, 0.5, 0.25, 7], [-2, 1, 0, 1]]
    nodes = [node("Gather", ["scores", "input_ids"], ["logits"])]
    table = constant("scores", scores, onnx.helper.tensor_dtype_to_np_dtype(kind))
    ends = [tensor("input_ids", INT64, [1, "n"])], [tensor("logits", kind, [1, "n", 4])]
    model = save(tmp_path / "m.onnx", nodes, *ends, [table])
    report = runner.report(model, *bound(runner, model, [3, 0]), *lengths(2, 3))
    assert report["tokens"] == [2, 3, 1, 0]


def test_a_turn_is_counted_in_generations(runner, model):
    command = runner.command(model, *bound(runner, model), *lengths(generated=2))
    with start_taking_turns(command, runner.folder, runner.env) as process:
        for runs in (0, 2, 1):
            take_turn(process, runs)
    report = runner.read_report()
    assert (len(report["latency"]), np.shape(report["steps"])) == (3, (3, 3))


def test_roles_that_do_not_fit_the_files_or_the_model_are_refused(runner, model, tmp_path):
    options = bound(runner, model, context=10)
    fault = runner.refusal(2, model, *options, *lengths(8, 1))
    assert "the 8 numbers that the input input_ids" in fault
    fault = runner.refusal(2, model, *options, *lengths(7, 4))
    assert "the 11 numbers that the input attention_mask" in fault
    assert "input_ids needs" in runner.refusal(2, model, *options, *lengths(7, 1), "--forced")
    for position in (LOGITS, 99):
        fault = runner.refusal(2, model, *options, "--cache", position, *lengths(7, 1))
        assert f"no output at position {position}" in fault
    assert "not one boolean" in runner.refusal(2, model, *options, "--cache-flag", *lengths(7, 1))
    assert "after the --input" in runner.refusal(2, model, "--mask")
    tflite = chain(tmp_path / "m.tflite", "ABS")
    assert "only with onnxruntime" in runner.refusal(2, tflite, *lengths(), inputs=[ROWS])


def test_a_step_that_fails_ends_the_launch_with_the_runtimes_cause(runner, model):
    options = [*bound(runner, model, context=99), *lengths(generated=POSITIONS)]
    assert "out of data bounds" in runner.refusal(5, model, *options)
