import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import Placeholders

HOSTILE = """a  b'c"d $HOME `echo x` $(echo y); \\ * #\n{iter} é"""
PLACES = [
    "printf %s {v}",
    "printf %s '{v}'",
    'printf %s "{v}"',
    'printf %s "$(printf %s {v})"',
    """printf %s "$(printf %s '{v}')\"""",
    "# it's a comment\nprintf %s {v}",
    """: "it's" \\' '"'; printf %s {v}""",
    'x={v}; printf %s "$x"',
    'printf %s "$(cat <<EOF\n{v}\nEOF\n)"',
    "printf %s \"$(cat <<'EOF'\n{v}\nEOF\n)\"",
    ": $((1<<2)) $(( (1+1)<<N ))\nprintf %s '{v}'",
    'printf %s "$(: $((1+1)); printf %s {v})"',
    "cat >/dev/null <<EOF\nit's\nEOF\nprintf %s {v}",
]


def names(test=None, model=None, **settings):
    cell = Cell.model_validate(
        {"model": {"name": "m", **(model or {})}, "test": test or {}, "settings": settings}
    )
    return Placeholders(cell, {})


def sh(script):
    return subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("template", PLACES)
def test_a_value_stays_text_wherever_it_stands(template):
    assert sh(names(v=HOSTILE).shell(template)) == HOSTILE


@settings(max_examples=40)
@given(st.text("ab '\"\\$`;&|()<>*?~#{}=!\t\n", max_size=12), st.sampled_from(PLACES[:3]))
def test_any_value_stays_text(value, template):
    assert sh(names(v=value).shell(template)) == value


def test_an_empty_value_is_still_an_argument():
    assert sh(names({"v": ""}).shell("set -- {v}; echo $#")) == "1\n"


def test_the_specs_own_values_stay_text_too():
    assert sh(names({"a": "x; {b}", "b": "$HOME"}).shell("printf [%s] {a}")) == "[x; $HOME]"


def test_arguments_are_shell_text_with_values_inside():
    filled = names({"arguments": "one 'two three' {v}"}, v="4 5").shell("printf [%s] {arguments}")
    assert sh(filled) == "[one][two three][4 5]"


def test_braces_that_name_nothing_stay():
    template = "awk '{print}' {a,b} ${iter} {unknown.name} {}"
    assert names({"iter": 3}).shell(template) == template


def test_a_setting_hides_the_test_which_hides_the_model():
    both = {"a": "test", "b": "test", "deep": {"dims": [1, 3]}, "flag": True}
    filled = names(both, {"a": "model", "b": "model", "c": "model"}, a="set").text(
        "{a} {b} {c} {deep.dims} {flag}"
    )
    assert filled == "set test model 1,3 true"


def test_a_placeholder_that_refers_to_itself_is_named():
    with pytest.raises(UserError, match="a → b → a"):
        names({"a": "{b}", "b": "{a}"}).text("{a}")


def test_placeholders_that_multiply_are_refused():
    doubling = {f"k{n}": f"{{k{n + 1}}}" * 10 for n in range(12)} | {"k12": "x" * 100}
    with pytest.raises(UserError, match="more than 1 MiB"):
        names(doubling).text("{k0}")


def test_a_plain_value_is_no_part_of_the_syntax_beside_it():
    filled = names({"n": 5, "end": "_b"}).shell(
        'x=a; echo $x{end} "$x{end}" $(({n}<<1)) $(( ( {n}<6) )) {n}>&1'
    )
    assert sh(filled) == "a_b a_b 10 1 5\n"


def test_a_whole_number_keeps_its_point_only_if_the_author_wrote_one():
    filled = names({"width": 1.0, "timeout": 30}, {"cooldown": 2}).text(
        "net_{width}_224 {timeout} {cooldown}"
    )
    assert (filled, names().text("{timeout}")) == ("net_1.0_224 30 2", "300")
