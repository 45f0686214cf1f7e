import json

import numpy as np
import onnx
import pytest

from ailab import plan_comparison, run_local
from benchmark.core import limits
from benchmark.core.results.tokens import Lengths
from benchmark.core.verdicts.comparison import Verdict
from lab_agent.devices.host.device import HostDevice
from lab_agent.frameworks.builtin.adapter import operator_times
from lab_agent.frameworks.builtin.generation.results import (
    generation_measurements,
    operators_by_part,
)
from lab_agent.frameworks.builtin.own_times import OperatorEvent, profiled_times
from lab_agent.frameworks.builtin.report import Report
from tests.lab_agent.frameworks.runs import run, standin, write_spec
from tests.rig.onnx_decoders import decoder
from tests.rig.onnx_models import encoder
from tests.rig.plain_decoder import POSITIONS, PROMPT, plain_tokens

QUICK = {"iter": 3, "threads": 1}
SHORT = QUICK | {"prompt_tokens": 6, "generated_tokens": 4}
FILES = {"format": "onnx", "files": {"model": "m.onnx"}}


@pytest.fixture
def model(tmp_path):
    return decoder(tmp_path / "m.onnx")


@pytest.fixture
def nothing_is_pushed(monkeypatch):
    def stage(_device, files, _deadline):
        assert not files

    monkeypatch.setattr(HostDevice, "stage", stage)


def refusal(folder, target, **settings):
    return run(folder, target, status="USER_ERROR", **settings).error


def test_a_bare_decoder_gives_prefill_and_decoding_apart(tmp_path, model):
    done = run(tmp_path, model, context_depth=5, **SHORT)
    found = {metric: (net.identifier, len(net.values)) for metric, net in done.net.items()}
    expected = {
        "time_to_first_token": ("m/prefill", 3),
        "prefill_tokens_per_second": ("m/prefill", 3),
        "tokens_per_second": ("m/decoding", 3),
        "time_between_tokens": ("m/decoding", 12),
        "generate_time": ("m", 3),
        "warmup_time": ("m", 1),
        "peak_memory": ("m", 1),
    }
    assert found.items() >= expected.items()
    assert "latency" not in found
    params = {"prompt_tokens": 6, "generated_tokens": 4, "context_depth": 5, "threads": 1}
    assert all(result.params == params for result in done.batch.results)
    softmax = [found for found in done.operators if found.type == "softmax0"]
    assert [(found.identifier, len(found.values)) for found in softmax] == [
        ("m/prefill", 3),
        ("m/decoding", 3),
    ]
    assert done.batch.conditions["inputs"] == "input_ids [1, 11]"
    # The new tokens against all so far: the prompt, and the second of three tokens after it.
    assert [found.facts.outputs[0].shape[-2:] for found in softmax] == [[6, 11], [1, 13]]


def test_the_rates_follow_from_the_steps_of_the_timed_generations():
    report = Report(warmup=[9e3], latency=[1, 1], steps=[[400, 10, 30], [800, 50, 30]])
    found = generation_measurements(report, Lengths(8, 2), most=4)
    assert {result.metric: result.values for result in found} == {
        "time_to_first_token": [400, 800],
        "prefill_tokens_per_second": [20_000, 10_000],
        "tokens_per_second": [50_000, 25_000],
        "time_between_tokens": [10, 30, 50, 30],
        "generate_time": [440, 880],
        "warmup_time": [9e3],
    }


def test_too_many_times_between_tokens_are_thinned_over_all_generations_and_tokens():
    steps = np.arange(1, 1 + 50 * 100).reshape(50, 100)
    report = Report(latency=[1] * 50, steps=steps.tolist())
    found = generation_measurements(report, Lengths(8, 99), most=520)
    (kept,) = [result.values for result in found if result.metric == "time_between_tokens"]
    generations, tokens = np.divmod(np.array(kept, int) - 1, 100)
    assert np.bincount(generations).tolist() == [10] * 50
    assert tokens.min() > 0 and 45 < tokens.mean() < 55


def test_the_steps_of_a_sustained_run_are_put_in_order_with_their_generations():
    report = Report(latency=[7, 3], starts=[90, 10], runs=5, steps=[[3, 4], [1, 2]])
    assert (report.latency, report.steps) == ([3, 7], [[1, 2], [3, 4]])


def test_a_sustained_run_follows_prefill_and_decoding(tmp_path, model, monkeypatch):
    monkeypatch.setattr(limits, "SUSTAINED_SAMPLES", 100)
    done = run(tmp_path, model, duration="1s", **SHORT)
    for rate in ("prefill_tokens_per_second", "tokens_per_second"):
        assert done.net.keys() >= {f"peak_{rate}", f"sustained_{rate}"}
        assert len(done.net[rate].values) == 100
        assert rate in [curve.metric for curve in done.batch.timeline.curves]
    ratios = [found for found in done.batch.results if found.metric == "sustained_ratio"]
    assert [found.identifier for found in ratios] == ["m/prefill", "m/decoding"]
    assert len(done.net["time_between_tokens"].values) == 100


def test_the_timeline_has_the_operators_of_the_last_token_in_their_place():
    report = Report(latency=[70], starts=[1000], runs=1, steps=[[40, 20, 10]])
    spans = profiled_times(report, [OperatorEvent("a", 2, 5)]).timeline.spans
    assert (spans[-1].name, spans[-1].start) == ("a", 1062)


def test_an_operators_steps_are_parted_past_the_context_and_the_warm_up():
    context, warmup = [5000], [900, 90, 90, 90]
    times = [*context, *warmup, 100, 1, 9, 2, 200, 4, 3, 5]
    operators = [operator_times("a", "MatMul", times), operator_times("cut", "Add", [1, 2])]
    parted = operators_by_part(operators, runs=2, generated=3)
    assert [(found.identifier, found.type, found.values) for found in parted] == [
        ("prefill", "a", [100, 200]),
        ("decoding", "a", [2, 4]),
    ]


@pytest.mark.parametrize(
    "form",
    [{}, {"merged": True}, {"positions": False}, {"cache": onnx.TensorProto.FLOAT16}],
    ids=str,
)
def test_each_form_of_export_gives_the_tokens_of_a_plain_loop(tmp_path, form):
    decoder(tmp_path / "m.onnx", **form)
    np.save(tmp_path / "prompt.npy", [PROMPT])
    test = {"input_files": ["prompt.npy"], "output_files": {"tokens": "tokens.npy"}, **QUICK}
    done = run(tmp_path, write_spec(tmp_path, FILES, **test), generated_tokens=20, context_depth=2)
    assert np.load(done.artifact("tokens.npy")).tolist() == [plain_tokens(PROMPT, 21)]
    assert done.net["tokens_per_second"].params["prompt_tokens"] == len(PROMPT) - 2


def test_the_default_lengths_are_halved_until_they_fit_and_no_token_need_follow(tmp_path, model):
    params = run(tmp_path, model, **QUICK).net["tokens_per_second"].params
    assert (params["prompt_tokens"], params["generated_tokens"]) == (32, 8)
    done = run(tmp_path, model, prompt_tokens=POSITIONS, generated_tokens=0, **QUICK)
    assert "time_to_first_token" in done.net and "tokens_per_second" not in done.net


def test_an_ort_file_generates_too(tmp_path, model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "m.ort")
    onnxruntime.InferenceSession(model, options)
    assert len(run(tmp_path, tmp_path / "m.ort", **SHORT).net["tokens_per_second"].values) == 3


@pytest.mark.parametrize("merged", [False, True])
def test_a_context_past_the_table_of_positions_is_refused(tmp_path, nothing_is_pushed, merged):
    model = decoder(tmp_path / "m.onnx", merged=merged)
    error = refusal(tmp_path, model, prompt_tokens=30, generated_tokens=9, context_depth=10)
    assert "needs a context of 49 tokens, but the model allows 48. Lower prompt_tokens" in error


@pytest.mark.parametrize("place", ["m.onnx", "onnx/m.onnx"])
@pytest.mark.parametrize("key", ["max_position_embeddings", "n_positions"])
def test_a_context_past_that_of_config_json_is_refused(tmp_path, nothing_is_pushed, place, key):
    (tmp_path / "onnx").mkdir()
    model = decoder(tmp_path / place, positions=False)
    (tmp_path / "config.json").write_text(json.dumps({key: 9}), encoding="utf-8-sig")
    assert "the model's max_position_embeddings allows 9." in refusal(tmp_path, model, **SHORT)


def test_a_limit_can_be_waived_and_another_config_json_is_passed_over(tmp_path, model):
    (tmp_path / "config.json").write_text('{"n_positions": 9}')
    run(tmp_path, model, check_limits=False, operators=False, **SHORT)
    (tmp_path / "config.json").write_text("[1, ")
    run(tmp_path, model, operators=False, **SHORT)


def test_the_config_json_of_an_encoder_changes_nothing(tmp_path):
    (tmp_path / "config.json").write_text('{"max_position_embeddings": 9}')
    model = encoder(tmp_path / "m.onnx")
    beside = run(tmp_path, model, **QUICK)
    run(tmp_path, model, standin(tmp_path, "onnxruntime_perf_test"), **QUICK)
    (tmp_path / "config.json").unlink()
    assert beside.net["latency"].key == run(tmp_path, model, **QUICK).net["latency"].key


def test_a_cache_that_does_not_fit_in_memory_is_refused(tmp_path, nothing_is_pushed):
    model = decoder(tmp_path / "m.onnx", positions=False)
    wide = onnx.load(model)
    wide.graph.input[-1].type.tensor_type.shape.dim[-1].dim_value = 10**7
    onnx.save(wide, model)
    assert "its cache of 1,000,128 tokens" in refusal(tmp_path, model, prompt_tokens=10**6)


def test_too_few_given_tokens_are_refused(tmp_path, model, nothing_is_pushed):
    error = refusal(tmp_path, model, **SHORT, **{"input.input_ids": "4,5,6"})
    assert "input_ids holds 3 tokens, but context_depth and prompt_tokens take 6" in error


def test_a_token_that_the_model_lacks_is_refused(tmp_path, model, nothing_is_pushed):
    error = refusal(tmp_path, model, **{"input.input_ids": "4,97,6"})
    assert "input_ids holds the token 97, but the model's are 0 to 96." in error


def test_a_cache_that_the_loop_cannot_drive_gets_one_pass_and_a_note(tmp_path, model):
    fixed = onnx.load(model)
    fixed.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 1
    onnx.save(fixed, model)
    done = run(tmp_path, model, sequence_length=1, past_sequence_length=4, **QUICK)
    assert "is not one sequence of any length" in done.batch.conditions["generation_note"]


def test_one_pass_keeps_its_metric_and_shares_no_series_with_the_loop(tmp_path, model):
    sizes = {"sequence_length": 1, "past_sequence_length": 4}
    one_pass = run(tmp_path, model, **sizes, **QUICK)
    assert "latency" in one_pass.net and "tokens_per_second" not in one_pass.net
    assert "since the test sets sequence_length" in one_pass.batch.conditions["generation_note"]
    loop = run(tmp_path, model, **QUICK)
    keys = [{result.key for result in done.batch.results} for done in (one_pass, loop)]
    assert not keys[0] & keys[1]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ({"batch_size": 2}, "the test sets batch_size"),
        ({"output_files": {"logits": "logits.npy"}}, "the test asks for the output logits"),
        ({"input_files": {"attention_mask": "m.onnx"}}, "the test gives the input attention_mask"),
        ({"primary_metric": "latency"}, "the test gates on latency"),
    ],
)
def test_lengths_are_refused_beside_what_needs_one_pass(tmp_path, model, test, cause):
    error = refusal(tmp_path, write_spec(tmp_path, FILES, **test), prompt_tokens=4)
    assert f"prompt_tokens is for generating tokens, which cannot be done: {cause}." in error


def test_lengths_are_refused_for_another_model_unless_it_has_such_a_dimension(tmp_path):
    error = refusal(tmp_path, encoder(tmp_path / "m.onnx"), prompt_tokens=4)
    assert "which cannot be done: the model takes no input_ids." in error
    model = encoder(tmp_path / "m.onnx", dims=(1, "prompt_tokens"))
    assert run(tmp_path, model, prompt_tokens=4, **QUICK).batch.conditions["inputs"] == "ids [1, 4]"


def compared(control, treatment=None, **options):
    if treatment:
        work = plan_comparison(control=control, treatment=treatment, **options)
    else:
        work = plan_comparison(control, **options)
    (job,) = run_local(work).jobs
    assert job.status == "DONE", job.error
    return {found.metric: found for found in job.outcome.comparisons if found.primary}


def test_a_comparison_judges_both_rates_in_turns_and_names_each_ones_operators(tmp_path, model):
    slow = decoder(tmp_path / "slow.onnx", wasted=1)
    verdicts = compared(model, slow, settings=SHORT)
    assert verdicts.keys() == {"prefill_tokens_per_second", "tokens_per_second"}
    for found in verdicts.values():
        assert found.turns and found.verdict == Verdict.SLOWER and not found.answers_differ
        assert "waste0" in [added.name for added in found.operators.unmatched]


def test_exports_of_one_model_give_the_same_answers_and_another_model_does_not(tmp_path, model):
    half = onnx.TensorProto.FLOAT16
    export = decoder(tmp_path / "export.onnx", merged=True, positions=False, cache=half)
    same = compared(model, export, settings=SHORT, max_pairs=1)["tokens_per_second"]
    assert same.outputs.cosine_similarity > 0.9999 and not same.answers_differ
    other = decoder(tmp_path / "other.onnx", seed=1)
    assert compared(model, other, settings=SHORT, max_pairs=1)["tokens_per_second"].answers_differ


def test_two_depths_can_be_compared(model):
    verdicts = compared(model, settings=SHORT, treatment_settings={"context_depth": 9}, max_pairs=1)
    assert "context_depth" not in verdicts["tokens_per_second"].params


def test_sides_whose_default_lengths_differ_are_refused(tmp_path, model):
    (tmp_path / "short").mkdir()
    short = decoder(tmp_path / "short/m.onnx", positions=False)
    (tmp_path / "short/config.json").write_text('{"n_positions": 20}')
    work = plan_comparison(control=model, treatment=short, settings={"prompt_tokens": 4})
    (job,) = run_local(work).jobs
    assert "generated_tokens is 8 for the control and 4 for the treatment." in job.error


def test_the_times_between_tokens_are_those_of_the_generations_that_count(model):
    work = plan_comparison(model, settings=SHORT, treatment_settings={"threads": 2}, max_pairs=1)
    (job,) = run_local(work).jobs
    samples = {found.metric: found.num_runs for found in job.results if found.side == "control"}
    assert (samples["tokens_per_second"], samples["time_between_tokens"]) == (3, 12)
