import hashlib
from pathlib import Path

import numpy as np
import pytest

from tests.rig.onnx_models import FLOAT, encoder, node, save, tensor
from tests.rig.scripted import report, write_program, write_spec

# One pair shows what each side was given, and gives no verdict.
ONCE = ("--local", "--max-pairs", 1, "--undecided", "pass", "--set", "iter=5")
MODELS = ("compare", "--control", "a.onnx", "--treatment", "b.onnx", *ONCE)
PROGRAMS = ("compare", "spec.json", "--control", "old", "--treatment", "new", "--local")


def inputs(found):
    return {
        result["side"]: result["conditions"]["inputs"] for result in found["jobs"][0]["results"]
    }


@pytest.mark.parametrize("name", ["ids", "renamed"])
def test_a_free_dimension_takes_the_other_sides_size(ailab, name):
    encoder("a.onnx", dims=(2, 37))
    encoder("b.onnx", dims=("n", "width"), name=name)
    found = ailab(*MODELS, "--json").json
    assert inputs(found) == {"control": "ids [2, 37]", "treatment": f"{name} [2, 37]"}
    assert found["comparisons"][0]["outputs"] == {"cosine_similarity": 1, "max_abs_error": 0}


def test_shapes_that_still_differ_are_refused_unless_they_are_the_question(ailab):
    encoder("a.onnx", dims=(1, 128))
    encoder("b.onnx")
    said = ailab(*MODELS, "--set", "sequence_length=16", status=2).err
    assert "the control takes ids [1, 128] and the treatment ids [1, 16]" in said
    assert "add: --control-set ids=1,128 --treatment-set ids=1,16" in said
    found = ailab(*MODELS, "--treatment-set", "sequence_length=16", "--json").json
    assert inputs(found) == {"control": "ids [1, 128]", "treatment": "ids [1, 16]"}
    assert found["comparisons"][0]["outputs"] is None


def test_a_setting_for_one_side_excuses_no_other_difference(ailab):
    encoder("a.onnx", dims=("batch", 128))
    encoder("b.onnx", dims=("batch", 64))
    assert (
        "different work"
        in ailab(*MODELS, "--control-set", "batch=1", "--treatment-set", "batch=4", status=2).err
    )


def test_answers_that_differ_are_in_every_headline_and_can_gate(ailab):
    encoder("a.onnx")
    encoder("b.onnx", seed=1, rows=60)
    shown = ailab(*MODELS, "--markdown", "summary.md").out
    assert "inconclusive, but the answers differ" in shown
    assert (
        Path("summary.md")
        .read_text()
        .startswith("## Benchmark: inconclusive, but the answers differ")
    )
    found = ailab(
        *MODELS, "--min-similarity", 0.99, "--json", "--junit", "report.xml", status=1
    ).json
    assert abs(found["comparisons"][0]["outputs"]["cosine_similarity"]) < 0.3
    assert 'failures="1"' in Path("report.xml").read_text()


def test_both_builds_are_named_with_their_hashes_sizes_and_commits(ailab):
    encoder("a.onnx")
    encoder("b.onnx", note="a longer file" * 100)
    commits = ("--control-commit", "c0ffee", "--commit", "decade")
    shown = ailab(*MODELS, *commits, "--markdown", "summary.md", "--junit", "report.xml").out
    for name, commit in (("a.onnx", "c0ffee"), ("b.onnx", "decade")):
        content = Path(name).read_bytes()
        digest = hashlib.sha256(content).hexdigest()[:8]
        build = f"{name} ({digest}, {len(content) / 1000:.4g} kB) at {commit}"
        assert all(
            build in text
            for text in (shown, Path("summary.md").read_text(), Path("report.xml").read_text())
        )
    assert "The answers agree" in shown


@pytest.mark.parametrize(
    ("answer", "cosine", "said"),
    [
        ([3, 4], 1, "The answers agree"),
        ([4, 3], 0.96, "The output scores is off by 28%"),
        ([6, 8], 1, "The output scores is off by 50%"),
        ([3, np.nan], 0, "NaN or infinite values on only one side"),
        ([3, 4, 0], 0, "has the shape [3], not [2]"),
    ],
)
def test_a_programs_output_files_are_compared(ailab, answer, cosine, said):
    np.save("a.npy", [3.0, 4.0]), np.save("b.npy", np.array(answer, np.float32))
    test = {
        "command": f"cp {{files.answer}} scores.npy; {report(1)}",
        "output_files": {"scores": "scores.npy"},
    }
    write_spec("spec.json", test, model={"files": {"answer": "a.npy"}})
    arguments = ("compare", "spec.json", "--treatment", "b.npy", "--local", "--max-pairs", 8)
    found = ailab(*arguments, "--json", "--markdown", "summary.md").json
    assert found["comparisons"][0]["outputs"]["cosine_similarity"] == pytest.approx(cosine)
    assert said in Path("summary.md").read_text()


def test_a_similarity_that_cannot_be_checked_does_not_pass(ailab):
    write_spec(), write_program("old", 1000), write_program("new", 1001)
    assert "has no outputs to check" in ailab(*PROGRAMS, "--min-similarity", 0.9, status=2).err


def test_each_metric_is_judged_in_its_own_words(ailab):
    write_spec()
    for name, figures in (("old", (1, 0, 900)), ("new", (0.985, 0.31, 450))):
        metrics = zip(
            figures, ("cosine_similarity", "max_abs_error", "arena"), ("", "", "B"), strict=True
        )
        write_program(name, then="; ".join(report(*metric) for metric in metrics))
    rows = {
        row.split()[1]: row.split()[2:4]
        for row in ailab(*PROGRAMS, "--margin", 5).out.splitlines()
        if "net " in row
    }
    assert rows["cosine_similarity"] == ["worse", "-0.015"]
    assert rows["max_abs_error"] == ["worse", "+0.31"]
    assert rows["latency"][0] == "same,"
    assert rows["arena"] == ["smaller", "-50.0%"]
    verdicts = {
        comparison["metric"]: comparison["verdict"]
        for comparison in ailab(*PROGRAMS, "--json").json["comparisons"]
    }
    assert verdicts.items() >= {"cosine_similarity": "slower", "arena": "faster"}.items()


def test_no_verdict_rests_on_a_guessed_direction(ailab):
    write_spec()
    for name, ratio in (("old", 0.9), ("new", 0.5)):
        write_program(name, then=report(ratio, "hit_ratio", ""))
    found = ailab(*PROGRAMS, "--json").json["comparisons"]
    assert (
        "hit_ratio" not in {comparison["metric"] for comparison in found}
        and "hit_ratio" in found[0]["note"]
    )
    assert (
        "metrics: {hit_ratio: {better: higher}}"
        in ailab(*PROGRAMS, "--metric", "hit_ratio", status=2).err
    )
    write_spec("spec.json", {"metrics": {"hit_ratio": {"better": "higher"}}})
    assert "worse" in ailab(*PROGRAMS, "--metric", "hit_ratio", status=1).out


def test_stored_runs_of_different_work_are_refused(ailab, on_server):
    encoder("dynamic.onnx"), encoder("frozen.onnx", dims=(1, 128))
    runs = {
        "long": ("dynamic.onnx",),
        "short": ("dynamic.onnx", "--set", "sequence_length=4"),
        "fixed": ("frozen.onnx",),
    }
    for name, arguments in runs.items():
        quick = ("--set", "iter=2", "--set", "operators=false")
        ailab("run", *arguments, *quick, "--devices", "host", "--id", f"like-{name}")
    stored = ("compare", "--stored", "--undecided", "pass", "--control", "like-long", "--treatment")
    assert "frozen.onnx (" in ailab(*stored, "like-fixed").out
    said = ailab(*stored, "like-short", status=2).err
    assert "ids [1, 128]" in said and "ids [1, 4]" in said
    asked = said.partition("add: ")[2].split()
    assert asked == ["--control-set", "sequence_length=128", "--treatment-set", "sequence_length=4"]
    assert (
        ailab(*stored, "like-short", *asked, "--json").json["comparisons"][0]["metric"] == "latency"
    )


def difference(path, *outputs, first="a", second="b"):
    """Each output is one input less the other."""
    nodes = [node("Sub", [first, second], [name]) for name in outputs]
    save(path, nodes, *([tensor(name, FLOAT, [50]) for name in names] for names in ("ab", outputs)))


def test_each_input_has_values_of_its_own(ailab):
    difference("a.onnx", "y"), difference("b.onnx", "y", first="b", second="a")
    assert ailab(*MODELS, "--json").json["comparisons"][0]["outputs"][
        "cosine_similarity"
    ] == pytest.approx(-1)


def test_an_output_that_is_gone_does_not_agree(ailab):
    difference("a.onnx", "y", "logits"), difference("b.onnx", "y")
    assert (
        "logits is missing from the treatment"
        in ailab(*MODELS, "--min-similarity", 0.9, status=1).out
    )
