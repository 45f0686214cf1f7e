import re

import numpy as np
import onnx
import pytest

from lab_agent.frameworks.inputs.decoder import NoDecoder, Role, find_decoder
from lab_agent.frameworks.inputs.signature import Input, Output, Signature
from lab_agent.frameworks.model_files.onnx import read_signature
from tests.rig.onnx_models import FLOAT, INT64, constant, node, save, tensor

ROW = ["batch_size", "sequence_length"]
CACHE = ["batch_size", 3, "past_sequence_length", 8]


def signature(outputs="logits present.0.key", **changes):
    dims = {"input_ids": ROW, "past_key_values.0.key": CACHE} | changes
    inputs = [Input(name, "int64", dims[name]) for name in dims if dims[name] is not None]
    return Signature(inputs, [Output(name, True) for name in outputs.split()])


def test_other_exporters_names_and_states_of_a_fixed_size_are_fed_back():
    inputs = {"past_0": [2, "batch_size", 3, "past", 8], "past_conv.1": ["", 8, 3]}
    outputs = "present_conv.1 present_0 logits present_key_values.0.key"
    ports = find_decoder(signature(outputs, **inputs, num_logits_to_keep=[])).ports
    assert [(port.role, port.output) for port in ports] == [
        (Role.TOKENS, 2),
        (Role.CACHE, 3),
        (Role.CACHE, 1),
        (Role.CACHE, 0),
        (Role.KEPT_LOGITS, None),
    ]
    shapes = [port.cache_shape(0) for port in ports[1:4]]
    assert shapes == [[1, 3, 0, 8], [2, 1, 3, 0, 8], [1, 8, 3]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"past_key_values.0.key": None}, "takes no key-value cache that can grow"),
        ({"past_key_values.0.key": [1, 3, 256, 8]}, "takes no key-value cache that can grow"),
        ({"past_key_values.0.key": ["batch_size x heads", "past", 8]}, "more open than its length"),
        ({"input_ids": ["batch_size", 1]}, "input_ids [batch_size, 1] is not one sequence of any"),
        ({"encoder_hidden_states": [*ROW, 8]}, "also takes encoder_hidden_states"),
        ({"outputs": "logits"}, "gives no next state of past_key_values.0.key"),
        ({"outputs": "last_hidden_state present.0.key"}, "gives no logits"),
    ],
)
def test_a_model_that_the_loop_cannot_drive_says_why(changes, cause):
    with pytest.raises(NoDecoder, match=re.escape(cause)):
        find_decoder(signature(**changes))


@pytest.mark.parametrize(
    ("op_type", "sources"),
    [
        ("GroupQueryAttention", ["q", "k", "v", "", "", "lengths", "total", "cos", "sin"]),
        ("RotaryEmbedding", ["q", "position_ids", "cos", "sin"]),
        ("RotaryEmbedding", ["q", "cos", "sin", "position_ids"]),
    ],
)
def test_the_table_of_rotary_positions_limits_the_context(tmp_path, op_type, sources):
    inputs = [tensor(name, INT64, ROW) for name in ("input_ids", "position_ids")]
    inputs.append(tensor("past_key_values.0.key", FLOAT, CACHE))
    outputs = [tensor(name, FLOAT, None) for name in ("logits", "present.0.key")]
    tables = [constant(name, np.ones((40, 4))) for name in ("cos", "sin")]
    model = save(tmp_path / "m.onnx", [node(op_type, sources, ["logits"])], inputs, outputs, tables)
    assert find_decoder(read_signature(model)).longest_context == 40


@pytest.mark.parametrize(("keys", "width"), [(["k", "v"], 48), (["", ""], 96)])
def test_an_open_head_size_and_the_vocabulary_are_found_in_the_graph(tmp_path, keys, width):
    cache = tensor("past_key_values.0.key", FLOAT, [*CACHE[:3], "kv_cache_dim"])
    inputs = [tensor("input_ids", INT64, ROW), cache]
    outputs = [tensor("logits", FLOAT, [*ROW, 97]), tensor("present.0.key", FLOAT, None)]
    sources = ["q", *keys, cache.name]
    attention = node("GroupQueryAttention", sources, ["logits"], num_heads=6, kv_num_heads=3)
    model = onnx.load(save(tmp_path / "m.onnx", [attention], inputs, outputs))
    model.graph.value_info.append(tensor("q", FLOAT, [*ROW, width]))
    onnx.save(model, tmp_path / "m.onnx")
    found = find_decoder(read_signature(tmp_path / "m.onnx"))
    assert (found.caches[0].cache_shape(5), found.tokens.input.table) == ([1, 3, 5, 8], 97)
