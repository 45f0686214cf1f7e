import re

import numpy as np
import pytest

from benchmark.core.errors import UserError
from lab_agent.frameworks.inputs.tensors import read_tensor
from lab_agent.launch.golden import agreement
from tests.lab_agent.frameworks.runs import run, write_spec

ACTUAL = np.array([[0, 3, 4], [2, 1, 0]], np.float32)
EXPECTED = np.array([[0, 4, 3], [2, 1, 0]], np.float32)
FIGURES = {
    "max_abs_error": 1,
    "cosine_similarity": 29 / 30,
    "top1_agreement": 0.5,
    "top2_agreement": 1,
}


def compare(folder, golden, output="out.npy", status="DONE"):
    """A program that copies `output` from its inputs."""
    test = {
        "input_files": {"in": {"filename": "in", "location": output}},
        "output_files": {"prob": output},
    }
    spec = write_spec(
        folder,
        {},
        command="cp {input_files.in} {output_files.prob}",
        golden={"prob": golden},
        **test,
    )
    return run(folder, spec, status=status)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("golden.bin", EXPECTED.tobytes()),
        ("golden.txt", b"0 4 3\n2 1 0\n"),
        ("golden.txt", b"[[0., 4., 3.],\n [2e0, 1, 0]]"),
        ("golden.CSV", b"\xef\xbb\xbf0,4,3,\r\n2,1,0,\r\n\r\n"),
        ("golden.csv", b'# scores\n"0";"4";"3"\n"2";"1";"0"\n'),
    ],
    ids=["raw", "text", "printed", "spreadsheet", "quoted"],
)
def test_a_golden_file_of_any_kind_gives_the_same_results(tmp_path, name, content):
    np.save(tmp_path / "out.npy", ACTUAL)
    (tmp_path / name).write_bytes(content)
    results = compare(tmp_path, {"file": name, "top_k": 2}).net
    assert {metric: results[metric].values[0] for metric in FIGURES} == pytest.approx(FIGURES)


def test_a_raw_file_has_the_type_of_the_npy_file_unless_one_is_given(tmp_path):
    np.save(tmp_path / "golden.npy", np.array([10, 20], np.uint8))
    (tmp_path / "out.bin").write_bytes(bytes([250, 20]))
    assert compare(tmp_path, "golden.npy", "out.bin").net["max_abs_error"].values == [240]
    signed = {"location": "golden.npy", "dtype": "int8"}
    assert compare(tmp_path, signed, "out.bin").net["max_abs_error"].values == [16]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("golden.txt", b"a b c", "golden.txt cannot be read as a tensor"),
        ("golden.npy", b"0 4 3", "golden.npy cannot be read as a tensor"),
        ("golden.bin", b"12345", "golden.bin cannot be read as a tensor"),
        ("golden.txt", b"1 2", "the output has 6 values and the golden file 2"),
    ],
)
def test_a_golden_file_that_does_not_fit_is_named(tmp_path, name, content, said):
    np.save(tmp_path / "out.npy", ACTUAL)
    (tmp_path / name).write_bytes(content)
    assert f"golden.prob: {said}" in compare(tmp_path, name, status="USER_ERROR").error


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        (
            "1.010000000000000000e+02 2023.0\n9007199254740993  -1",
            "int64",
            [101, 2023, 9007199254740993, -1],
        ),
        ("[\n\t[0.5, 2],\n\t[-inf,\n\t4]\n]\n", "float32", [0.5, 2, -np.inf, 4]),
        ("0.5\t2\t\r\n\t\t\r\n", "float32", [0.5, 2]),
        ("1,0,,\n,,,\n", "bool", [True, False]),
    ],
)
def test_text_is_read_as_tools_write_it(tmp_path, text, dtype, values):
    (tmp_path / "in.txt").write_text(text)
    assert read_tensor(tmp_path / "in.txt", dtype).tolist() == values


@pytest.mark.parametrize(
    ("text", "dtype", "said"),
    [
        ("1;2\n0,5;1,5", "float32", 'line 2 has "0,5" in place of a number'),
        ('1,"1,200.5"', "float32", 'line 1 has "1,200.5"'),
        ("101\t2 023", "int64", 'line 1 has "2 023" in place of a whole number'),
        ("101 2.023", "int64", 'line 1 has "2.023" in place of a whole number'),
        ("1,,3", "float32", "line 1 has an empty cell"),
    ],
)
def test_a_value_is_never_split_in_two_or_passed_over(tmp_path, text, dtype, said):
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(UserError, match=re.escape(said)):
        read_tensor(tmp_path / "in.csv", dtype)


def test_the_figures_equal_their_definitions():
    random = np.random.default_rng(1)
    expected = random.normal(size=(40, 100))
    actual = expected + random.normal(scale=0.3, size=expected.shape)
    tops = [[set(np.argsort(row)[-5:]) for row in tensor] for tensor in (actual, expected)]
    assert agreement(actual.reshape(40, 100, 1, 1), expected.ravel(), 5) == pytest.approx(
        {
            "max_abs_error": abs(actual - expected).max(),
            "cosine_similarity": (actual * expected).sum()
            / np.sqrt((actual**2).sum() * (expected**2).sum()),
            "top1_agreement": (actual.argmax(1) == expected.argmax(1)).mean(),
            "top5_agreement": np.mean(
                [len(ours & theirs) / 5 for ours, theirs in zip(*tops, strict=True)]
            ),
        }
    )


def test_masked_scores_agree_and_no_top_k_is_given_that_cannot_fail():
    masked = np.array([1, -np.inf, 2])
    assert agreement(masked, masked, 3) == pytest.approx(
        {"max_abs_error": 0, "cosine_similarity": 1, "top1_agreement": 1}
    )
    assert agreement(np.zeros(()), np.zeros(1), 5) == {"max_abs_error": 0, "cosine_similarity": 1}


@pytest.mark.parametrize(
    ("actual", "said"),
    [
        (ACTUAL * [1, np.nan, 1], "2 of 6 values are NaN"),
        (ACTUAL.T, "the shape [3, 2] and the golden file [2, 3]"),
    ],
)
def test_outputs_that_cannot_be_compared_are_never_a_number(actual, said):
    with pytest.raises(UserError, match=re.escape(said)):
        agreement(actual, EXPECTED, 5)


def test_host_commands_can_make_the_golden_file_and_report_accuracy(tmp_path):
    line = 'PyTorchObserver {"type": "NET", "metric": "accuracy", "unit": "", "value": %s}'
    test = {
        "preprocess": {"commands": ["echo 0.5 2 >{HOSTDIR}/golden.txt"]},
        "command": "echo 0.75 2 >{output_files.scores}",
        "output_files": {"scores": "scores.txt"},
        "golden": {"scores": "{HOSTDIR}/golden.txt"},
        "postprocess": {
            "commands": [f"printf '{line}\\n' $(cut -d' ' -f1 {{output_files.scores}})"]
        },
    }
    results = run(tmp_path, write_spec(tmp_path, {}, **test)).net
    assert (results["max_abs_error"].values, results["accuracy"].values) == ([0.25], [0.75])
