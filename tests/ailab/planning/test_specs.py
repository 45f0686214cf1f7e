"""Specs as people write and save them."""

import hashlib
import json
import os

import pytest

from ailab.planning.plans import check, plan
from benchmark.core.errors import UserError
from benchmark.core.spec.budget import read_limit

SPEC = {
    "model": {"name": "m"},
    "tests": [{"identifier": "t", "commands": ["echo {iter}"], "iter": 5}],
}
YAML = "model:\n  name: m\ntests:\n  - identifier: t\n    commands: ['echo {iter}']\n    iter: 5\n"

MULTIPLYING = (
    "a: &a ["
    + "x," * 99
    + "x]\n"
    + "".join(f"{b}: &{b} [{f'*{a},' * 99}]\n" for a, b in ("ab", "bc", "cd"))
)


@pytest.fixture
def write(tmp_path):
    def write(content=SPEC, name="spec.json", **test):
        if isinstance(content, dict):
            content = json.dumps(
                content | ({"tests": [SPEC["tests"][0] | test]} if test else {}), indent=1
            )
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def refusal(path, **options):
    with pytest.raises(UserError) as caught:
        plan(path, **options)
    return str(caught.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize(
    ("text", "name"), [(json.dumps(SPEC, indent=1), "spec.JSON"), (YAML, "my spécs/a b.yml")]
)
def test_a_byte_order_mark_crlf_and_yaml_change_nothing(write, text, name):
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert plan(write(saved, name)).plans == plan(write()).plans


def test_yaml_keeps_what_looks_like_a_number_or_a_date_as_typed(write):
    (cell,) = (
        plan(
            write(
                YAML + "    mask: 010\n    on: no\n    day: 2024-01-01\n    os: 17.10\n", "a.yaml"
            )
        )
        .plans[0]
        .cells
    )
    assert [cell.value(key) for key in ("mask", "on", "day", "os")] == [
        "010",
        "no",
        "2024-01-01",
        "17.10",
    ]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ('{"model":\n {"name": "m"},}', "a.json", "is not valid JSON at line 2"),
        (json.dumps(SPEC).encode("utf-16"), "a.json", "is not UTF-8"),
        (YAML.encode("utf-16-le"), "a.yaml", "is not UTF-8"),
        ('{"program": "C:\\data"}', "a.json", 'Write "/" between folders'),
        (json.dumps(SPEC)[:-1], "a.json", "ends before all its brackets are closed"),
        (json.dumps(SPEC | {"owner": "\ud83d"}), "a.json", "half of an escaped character"),
        (YAML.replace(": m", ": \u201cm\u201d"), "a.yaml", "curly quotes at line 2"),
        (YAML + "    budget: {latency: {p50:20 ms}}", "a.yaml", "Put a space after the colon"),
        (f"{YAML}---\n{YAML}", "a.yaml", "a second document at line 7"),
        (
            YAML + "budget: {latency: {p50: 1 ms}}",
            "a.yaml",
            "budget has no effect there. Move it into each",
        ),
        (
            SPEC | {"model": {"name": "m", "launches": 3}},
            "a.json",
            "model.launches has no effect there",
        ),
        ("[]", "a.json", "should hold a mapping"),
        ("", "a.json", "is empty"),
        ("# nothing", "a.yaml", "should hold a mapping"),
        (
            YAML.replace("name: ", "name:\u00a0").replace("  name", "  a: b\n  name"),
            "a.yaml",
            "no-break spaces",
        ),
        ("[" * 100_000, "a.json", "nested too deeply"),
        (" " * 2**21, "a.json", "larger than the 1 MiB"),
        ("model:\n\tname: m", "a.yaml", "Indent with spaces"),
        (YAML.replace("['echo {iter}']", "\n      - {program}"), "a.yaml", 'Write "{program}"'),
        (MULTIPLYING, "a.yaml", "aliases"),
        (
            {"model": {"name": "m"}, "test": []},
            "a.json",
            'test is not a field. Did you mean "tests"?',
        ),
        (
            SPEC | {"tests": [{"comands": ["x"]}]},
            "a.json",
            'tests[0].comands is not a field. Did you mean "commands"?',
        ),
        ({"model": {}, "tests": SPEC["tests"]}, "a.json", "model.name is missing"),
        (
            SPEC | {"tests": SPEC["tests"] * 2},
            "a.json",
            'tests[1].identifier "t" is taken by tests[0]',
        ),
        ("text", "a.txt", "is neither a spec"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_spec_is_refused_with_its_cause(write, content, name, cause):
    assert cause in refusal(write(content, name))


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ({"iter": "many"}, "tests[0].iter: should be a whole number"),
        ({"timeout": 0}, "tests[0].timeout: should be greater than 0"),
        ({"launchs": 3}, 'Did you mean "launches"?'),
        ({"parser": "NCNN"}, 'Did you mean "ncnn"?'),
        ({"matrix": {"abc": [1]}, "exclude": [{"acb": 1}]}, 'Did you mean "abc"?'),
        ({"parser": "tflight"}, 'Did you mean "tflite"?'),
        ({"env": {"A B": "1"}}, "tests[0].env"),
        ({"input_files": {"x": "gone.bin"}}, "tests[0].input_files.x: "),
        ({"input_files": {"x": "{DIR}/a"}}, "give --set DIR="),
        ({"output_files": {"x": {"filename": "../x"}}}, "inside the job's folder"),
        ({"commands": ["{program}"]}, "Give it with --program"),
        ({"requires": {"memory": "6"}}, 'as in "6 GB"'),
        ({"matrix": {key: list(range(10)) for key in "abcdefghi"}}, "1,000,000,000 cells"),
        ({"matrix": {"batch": [1]}, "exclude": [{"bach": 1}]}, 'Did you mean "batch"?'),
    ],
)
def test_a_bad_field_is_named(write, test, cause):
    assert cause in refusal(write(**test))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"iter": None}, "iter: should be a whole number (it is empty)."),
        ({"launches": "three"}, "launches: should be a whole number (it is 'three')."),
        ({"commands": [{"echo a": "b"}]}, "commands[0]: should be text (it is a mapping)."),
        ({"identifier": True}, "identifier: should be text (it is true)."),
        ({"matrix": {"v": []}}, "matrix.v: should not be empty."),
        (
            {"matrix": {"v": [[1]]}},
            "matrix.v[0]: should be one value: text, a finite number, true or false "
            "(it is a list).",
        ),
        (
            {"platform_args": {"taskset": "0-3"}},
            "platform_args.taskset: should be a mask of cores in hexadecimal, as",
        ),
        ({"env": {"A B": "1"}}, "env.A B: should be a variable's name"),
        ({"timeout": "1,5 s"}, "timeout: should be a number of seconds, or a time"),
    ],
)
def test_a_refusal_is_in_plain_words(write, test, message):
    assert refusal(write(**test)).startswith(f"tests[0].{message}")


def test_values_are_read_as_people_type_them(write):
    write("data", "in.bin")
    file = {"location": "in.bin", "sha256": hashlib.sha256(b"data").hexdigest().upper()}
    typed = {
        "commands": ["a\r\nb\r\n"],
        "timeout": "1.5 min",
        "launches": "3",
        "input_files": {"x": file},
    }
    (cell,) = plan(write(**typed, budget={"latency": {"p50": "20 MS"}})).plans[0].cells
    assert (cell.commands, cell.timeout, cell.launches) == (["a\nb\n"], 90, 3)
    assert read_limit(cell.test.budget["latency"]["p50"]["*"], "p50") == (20_000, "us")


def test_a_typeset_dash_in_a_command_is_pointed_out(write):
    assert "'\u2013'" in check(write(commands=["bench \u2013threads=4"]))[0]


def test_an_anchor_may_have_the_name_of_a_tests_field(write):
    text = "budget: &usual {latency: {p50: 1 ms}}\n" + YAML + "    budget: *usual\n"
    assert list(plan(write(text, "a.yaml")).plans[0].cells[0].test.budget) == ["latency"]


def test_an_unknown_key_is_fine_if_it_is_used_or_unlike_any_field(write):
    assert check(write(iters=3, commands=["echo {iters}"], owner="vision team")) == []


THREADS = {"matrix": {"threads": [1, 4]}}


@pytest.mark.parametrize(
    ("test", "field", "typed", "meant"),
    [
        (
            THREADS | {"commands": [], "command": "b --threads={thread}"},
            "command",
            "thread",
            "threads",
        ),
        (THREADS | {"env": {"N": "{threeds}"}}, "env.N", "threeds", "threads"),
        (
            THREADS | {"commands": ["b {more}"], "more": "-t {htreads}"},
            "more",
            "htreads",
            "threads",
        ),
        ({"commands": ["true", "{progam}"]}, "commands[1]", "progam", "program"),
        ({"commands": ["b {iters}"]}, "commands[0]", "iters", "iter"),
        ({"commands": ["b {sead}"]}, "commands[0]", "sead", "seed"),
        (
            {"commands": ["b {gpu.cuont}"], "gpu": {"count": 2}},
            "commands[0]",
            "gpu.cuont",
            "gpu.count",
        ),
        ({"commands": ["b {file.x}"], "files": {"x": "b"}}, "commands[0]", "file.x", "files.x"),
        ({"preprocess": {"command": "b {sise}"}, "size": 2}, "preprocess.command", "sise", "size"),
    ],
)
def test_a_misspelt_placeholder_is_refused(write, test, field, typed, meant):
    options = {"program": write("", "b"), "settings": {"seed": 1}}
    path, message = (
        write(**test),
        f"tests[0].{field}: {{{typed}}} names nothing. Did you mean {{{meant}}}?",
    )
    assert refusal(path, **options) == message
    with pytest.raises(UserError, match="names nothing"):
        check(path, **options)


def test_one_tests_use_of_its_matrix_does_not_excuse_anothers_misspelling(write):
    tests = [THREADS | {"command": "b {threads}"}, THREADS | {"command": "b {thread}"}]
    assert refusal(write(SPEC | {"tests": tests})).startswith(
        "tests[1].command: {thread} names nothing"
    )


@pytest.mark.parametrize(
    "test",
    [
        {"commands": ["awk '{print}' | awk '{next}'"], "matrix": {"point": [1], "text": ["a"]}},
        {"commands": ["grep -E 'a{1000}' | jq '{id}'"], "matrix": {"ids": [1], "x1000": [1]}},
        {"commands": ["b {INDEX} {python}"], "INDEXX": 1, "python3": 1},
        THREADS | {"commands": ["b ${thread} {thr} {thread_id}"]},
        THREADS | {"commands": ["b {threads} {thread}"]},
        THREADS | {"commands": ["b {thread}"], "thread": 1},
        THREADS | {"description": "{thread}", "remark": "{thread}"},
        {"commands": ["b {counter}"], "matrix": {"counters": [False]}},
    ],
)
def test_braces_that_may_be_meant_are_not_refused(write, test):
    assert check(write(**test)) == []


def test_a_key_that_a_built_command_takes_is_in_use(write):
    model = {"name": "m", "format": "tflite", "files": {"graph": write("x", "m.tflite").name}}
    assert (
        check(write({"model": model, "tests": [THREADS | {"env": {"FORMAT": "{thread}"}}]})) == []
    )


def test_a_repeated_key_is_pointed_out(write):
    work = plan(write(json.dumps(SPEC).replace('"iter": 5', '"iter": 5, "iter": 6')))
    assert work.plans[0].cells[0].test.iter == 6
    assert '"iter" twice' in work.notes[0]


def test_a_wrong_checksum_gives_both_sums(write):
    write("data", "in.bin")
    error = refusal(write(input_files={"x": {"location": "in.bin", "md5": "0" * 32}}))
    assert "0" * 32 in error
    assert hashlib.md5(b"data").hexdigest() in error


def test_the_server_learns_a_files_hash_and_not_its_place(write, tmp_path):
    write("data", "in.bin")
    sent = plan(write(input_files={"x": str(tmp_path / "in.bin")})).plans[0].model_dump_json()
    assert hashlib.sha256(b"data").hexdigest() in sent
    assert str(tmp_path) not in sent


def test_a_program_that_is_not_executable_is_refused_unless_an_interpreter_runs_it(write):
    program = write("echo", "bench.sh")
    assert f"chmod +x {program}" in refusal(write(commands=["{program} 1"]), program=program)
    assert plan(write(commands=["sh {program}"]), program=program).paths


def test_a_pipe_is_refused_rather_than_read_forever(write, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in refusal(write(input_files={"x": "pipe"}))


def test_a_setting_that_nothing_uses_is_refused(write):
    assert 'Did you mean "iter"?' in refusal(write(), settings={"itre": "3"})


def test_a_matrix_expands_less_its_exclusions_and_a_setting_pins_an_axis(write):
    path = write(matrix={"a": [1, 2], "b": ["x", "y"]}, exclude=[{"a": 2, "b": "y"}])
    assert [tuple(cell.params.values()) for cell in plan(path).plans[0].cells] == [
        (1, "x"),
        (1, "y"),
        (2, "x"),
    ]
    assert [cell.params for cell in plan(path, settings={"a": "2"}).plans[0].cells] == [
        {"a": 2, "b": "x"}
    ]


@pytest.mark.parametrize(
    ("values", "pinned", "stored"),
    [
        ([16, 64], "32", 32),
        (["auto", 1], "0.5", 0.5),
        ([True], "false", False),
        (["16", "64"], "32", "32"),
        *(([16], text, text) for text in ("032", "1.10", "1e3", "NaN", "null", "auto")),
    ],
)
def test_a_pinned_value_has_the_type_that_it_would_have_in_the_matrix(
    write, values, pinned, stored
):
    (cell,) = plan(write(matrix={"batch": values}), settings={"batch": pinned}).plans[0].cells
    assert repr(cell.params["batch"]) == repr(stored)


def test_a_suites_meta_fills_the_gaps_of_its_models(write):
    write(SPEC | {"model": {"name": "own", "group": "own"}}, "in/a.json")
    write(SPEC, "in/b.json")
    suite = write(
        {"meta": {"group": "suite"}, "benchmarks": ["in/a.json", "in/b.json"]}, "suite.json"
    )
    assert [planned.cells[0].model.group for planned in plan(suite).plans] == ["own", "suite"]


def test_a_suite_that_lists_itself_is_refused(write):
    assert "lists itself" in refusal(write({"benchmarks": ["suite.json"]}, "suite.json"))


def test_check_says_what_a_run_would_need_and_downloads_nothing(write):
    files = {"a": "http://127.0.0.1:1/model.bin", "b": "{DIR}/b"}
    assert check(write(commands=["{program}"], input_files=files)) == [
        "needs --program",
        "needs --set DIR=...",
    ]
