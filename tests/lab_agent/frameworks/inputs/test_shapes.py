import pytest

from benchmark.core.errors import UserError
from lab_agent.frameworks.inputs.shapes import Sizing
from lab_agent.frameworks.inputs.signature import Input

INPUTS = [Input("ids", "int64", ["batch", "sequence"]), Input("image", "float32", ["batch", 3, ""])]


def settled(inputs, **settings):
    sizing = Sizing(inputs)
    sizing.refuse_unknown(settings)
    sizing.take_settings(settings)
    return sizing.settle()


def shape(*dims, **settings):
    return settled([Input("x", "float32", dims)], **settings)["x"]


@pytest.mark.parametrize("text", ["2,3,8", "2x3x8", "[2, 3, 8]", "2 3 8"])
def test_a_whole_shape_also_fixes_the_dimensions_that_it_shares(text):
    assert settled(INPUTS, image=text) == {"image": [2, 3, 8], "ids": [2, 128]}


@pytest.mark.parametrize(
    ("dims", "sizes"),
    [
        (["", 3], [1, 3]),
        (["unk__7", "seq_len"], [1, 128]),
        (["seq_len", "batch_size", 4], [128, 1, 4]),
        (["N", "num_tokens", "phonemes"], [1, 128, 128]),
        (["batch-size", "seq-len"], [1, 128]),
        ([1, "past_sequence_length + 1"], [1, 129]),
        (
            [1, "sequence_length", "past_sequence_length", "total_sequence_length"],
            [1, 128, 128, 256],
        ),
        (["s0", "2*s0", "(seq//3) - 1", "floor(seq/5)", "Max(1, seq - 200)"], [1, 2, 41, 25, 1]),
    ],
)
def test_first_axes_sequences_and_formulas_need_no_setting(dims, sizes):
    assert shape(*dims) == sizes


def test_a_formula_follows_the_setting_of_its_part():
    assert shape(1, "past_sequence_length + 1", past_sequence_length="0") == [1, 1]
    with pytest.raises(UserError, match="has no size with seq=2"):
        shape(1, "seq - 5", seq="2")


@pytest.mark.parametrize(
    "dim", ["height", "time", "token_embedding", "__import__('os')", "9**9**9"]
)
def test_nothing_else_is_guessed(dim):
    with pytest.raises(UserError, match="Give those that you use"):
        shape(1, dim)


def test_only_named_dimensions_are_parameters():
    sizing = Sizing(
        [Input("x", "float32", ["", "seq", "seq + 1"]), Input("y", "float32", ["unk__3"])]
    )
    sizing.settle()
    assert sizing.dimensions() == {"seq": 128}


def test_an_axis_with_no_name_takes_its_twins():
    twin = Sizing([Input("x", "int64", ["batch", "sequence"])]).so_far()
    assert Sizing([Input("serving_x:0", "int32", ["", ""])], twin).settle() == {
        "serving_x:0": [1, 128]
    }


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"size": "2"}, r"It takes ids \[batch, sequence\], image \[batch, 3, \?\]"),
        ({"batch": "-1"}, "whole numbers"),
        ({"batch": "eight"}, "whole numbers"),
        ({"batch": "1,2"}, "takes one size"),
        ({"image": "1,3"}, "does not have the 3 dimensions"),
        ({"image": "1,4,8"}, "the model fixes 3"),
        ({"image": "1,3,8", "batch": "2"}, "batch is already 2"),
        ({"batch": "4"}, "as in: --set image=4,3,128"),
    ],
)
def test_sizes_that_cannot_be_are_refused(asked, said):
    with pytest.raises(UserError, match=said):
        settled(INPUTS, **asked)


def test_a_runtime_that_resizes_its_inputs_takes_any_whole_shape():
    assert settled([Input("x", "float32", ["", "", 3], resizable=True)], x="2,5") == {"x": [2, 5]}
