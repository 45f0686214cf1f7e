import tracemalloc
from pathlib import Path

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper

from benchmark.core.errors import UserError
from benchmark.graphs.drawing import draw
from benchmark.graphs.graph import MAX_NODES, Tensor
from benchmark.graphs.readers import FORMATS, read_graph
from tests.benchmark.graphs.models import LIGHT, caffe2_bytes, onnx_model, tflite_bytes

PROTOTXT = (Path(__file__).parent / "deploy.prototxt").read_bytes()
WHOLE = {
    "onnx": lambda: onnx_model([helper.make_node("Relu", ["x"], ["y"], "act")]).SerializeToString(),
    "tflite": tflite_bytes,
    "caffe": lambda: PROTOTXT,
    "caffe2": caffe2_bytes,
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("graphs") / "model"

    def read(content, format):
        path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
        return read_graph(path, format)

    return read


def outline(graph):
    return [
        (node.name, node.op_type, fed)
        for node, fed in zip(graph.nodes, graph.sources(), strict=True)
    ]


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet", "inception_v1"])
def test_onnx_nodes_are_those_that_the_onnx_library_reads(name):
    path = LIGHT / f"light_{name}.onnx"
    image, *nodes = read_graph(path, "onnx").nodes
    assert (image.op_type, image.outputs[0].shape) == ("Input", "1×3×224×224")
    assert [
        (n.name, n.op_type, [t.name for t in n.inputs], [t.name for t in n.outputs]) for n in nodes
    ] == [(n.name, n.op_type, n.input, n.output) for n in onnx.load(path).graph.node]


def test_onnx_shapes_are_known_without_opening_external_data(read):
    weight = TensorProto(name="w", dims=[10, 3], data_location=TensorProto.EXTERNAL)
    weight.external_data.add(key="location", value="missing.bin")
    gemm = read(
        onnx_model([helper.make_node("Gemm", ["x", "w", ""], ["y"])], [weight]), "onnx"
    ).nodes[1]
    assert gemm.inputs == (Tensor("x", "batch×3×?"), Tensor("w", "10×3"))
    assert gemm.outputs == (Tensor("y", "1×10"),)


def test_onnx_weights_are_not_loaded(read, tmp_path):
    weight = TensorProto(name="w", dims=[2_000_000], raw_data=bytes(8_000_000))
    model = onnx_model([helper.make_node("Add", ["x", "w"], ["y"], value=weight)], [weight])
    read(WHOLE["onnx"](), "onnx")
    onnx.save(model, tmp_path / "heavy.onnx")
    tracemalloc.start()
    try:
        assert len(read_graph(tmp_path / "heavy.onnx", "onnx").nodes) == 2
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_onnx_nodes_out_of_order_keep_their_edges_and_a_circle_is_refused(read):
    last = helper.make_node("Relu", ["a"], ["y"], "last")
    graph = read(onnx_model([last, helper.make_node("Abs", ["x"], ["a"], "first")]), "onnx")
    assert outline(graph)[1:] == [("first", "Abs", [0]), ("last", "Relu", [1])]
    with pytest.raises(UserError, match="in a circle"):
        read(onnx_model([last, helper.make_node("Abs", ["y"], ["a"])]), "onnx")


def test_tflite_operators_have_their_types_shapes_and_outputs_names(read):
    graph = read(tflite_bytes(), "tflite")
    assert outline(graph)[1:] == [
        ("conv", "CONV_2D", [0]),
        ("gelu", "GELU", [1]),
        ("boxes", "Detect", [1, 2]),
    ]
    assert graph.nodes[1].inputs == (Tensor("image", "1×8×8×3"), Tensor("filter", "4×3×3×3"))


@pytest.mark.parametrize("name", [None, "same"])
def test_tflite_tensors_with_no_name_of_their_own_keep_their_edges(read, name):
    assert read(tflite_bytes([name] * 5), "tflite").sources() == [[], [0], [1], [1, 2]]


def test_the_sample_tflite_model_is_read(samples):
    graph = read_graph(samples / "profiles/tiny.tflite", "tflite")
    assert graph.sources()[:2] == [[], [0]]
    assert graph.nodes[1].op_type.isupper()


@pytest.mark.parametrize(
    "saved", [PROTOTXT, b"\xef\xbb\xbf" + PROTOTXT.replace(b"\n", b"\r\n"), b"# \xe9\n" + PROTOTXT]
)
def test_caffe_layers_in_place_form_a_chain_and_training_layers_are_left_out(read, saved):
    graph = read(saved, "caffe")
    assert outline(graph) == [
        ("data", "Input", []),
        ("conv1", "Convolution", [0]),
        ("conv1/relu", "ReLU", [1]),
        ("pool", "Pooling", [2]),
        ("sum", "Eltwise", [2, 3]),
    ]
    assert graph.nodes[1].inputs == (Tensor("data", "1×3×16×16"),)


def test_caffes_older_forms_are_read(read):
    text = b"""input: "data" input_dim: 1 input_dim: 3 input_dim: 8 input_dim: 8
        layers { name: "fc" type: INNER_PRODUCT bottom: "data" top: "fc" blobs_lr: 1 }
        layers { layer { name: "prob" type: "softmax" } bottom: "fc" top: "prob" }"""
    graph = read(text, "caffe")
    assert outline(graph) == [
        ("data", "Input", []),
        ("fc", "INNER_PRODUCT", [0]),
        ("prob", "softmax", [1]),
    ]
    assert graph.nodes[0].outputs[0].shape == "1×3×8×8"


def test_a_caffe2_net_is_the_same_in_binary_and_as_text(read):
    text = b"""name: "net"
        op { input: "data" input: "w" output: "c" type: "Conv" arg { name: "kernel" i: 3 } }
        op { input: "c" output: "c" name: "act" type: "Relu" } external_input: "data" """
    graph = read(caffe2_bytes(), "caffe2")
    assert outline(graph) == [("data", "Input", []), ("", "Conv", [0]), ("act", "Relu", [1])]
    assert read(text, "caffe2") == graph


@pytest.mark.parametrize(
    ("content", "format", "cause"),
    [
        (b"", "onnx", "it is empty"),
        (WHOLE["onnx"]()[:40], "onnx", "cut short"),
        (WHOLE["onnx"]().replace(b"act", b"\xff\xff\xff"), "onnx", "not UTF-8"),
        (PROTOTXT, "tflite", "TFL3"),
        (b"\xff\xff\xff\x7fTFL3", "tflite", "cut short"),
        (b'name: "a"\nlayer { name: "b" type: }', "caffe", "wrong at line 2"),
        (b"base_lr: 0.01", "caffe", "no operators"),
        (PROTOTXT.decode().encode("utf-16"), "caffe", "not UTF-8"),
        (b"a {" * 5000, "caffe", "nested too deeply"),
        (b" " * 2_000_001, "caffe", "more than 2,000,000 bytes"),
        (caffe2_bytes()[:20], "caffe2", "not a whole binary net"),
        (PROTOTXT, "coreml", "The formats are onnx, tflite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_the_cause(read, content, format, cause):
    with pytest.raises(UserError, match=cause):
        read(content, format)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        read_graph(tmp_path / "gone", "onnx")


def test_too_many_nodes_are_refused(read):
    with pytest.raises(UserError, match="more than 10,000 nodes"):
        read(onnx_model([helper.make_node("Relu", [], [])] * (MAX_NODES + 1)), "onnx")


@pytest.mark.parametrize("format", FORMATS)
def test_damage_anywhere_gives_a_drawing_or_a_user_error(read, format):
    whole = WHOLE[format]()

    @given(
        st.dictionaries(st.integers(0, len(whole) - 1), st.integers(0, 255), min_size=1, max_size=3)
    )
    def check(damage):
        try:
            graph = read(bytes(damage.get(at, byte) for at, byte in enumerate(whole)), format)
        except UserError as error:
            assert FORMATS[format] in str(error)
        else:
            assert draw(graph, []).for_script()["nodes"]

    check()
