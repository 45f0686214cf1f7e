import pytest
from onnx import NodeProto, TensorProto

from benchmark.core.errors import UserError
from benchmark.graphs.readers import wire
from benchmark.graphs.readers.wire import DamagedMessage, encode_field, encode_varint, read_message

NODE = NodeProto(name="conv", input=["x", "größe"], doc_string="d" * 300)


def test_it_reads_what_the_library_wrote():
    node = read_message(NODE.SerializeToString())
    assert node.texts(NodeProto.INPUT_FIELD_NUMBER) == ["x", "größe"]
    assert node.text(NodeProto.NAME_FIELD_NUMBER) == "conv"
    assert node.text(NodeProto.OP_TYPE_FIELD_NUMBER) == ""
    assert NodeProto.FromString(node.only({NodeProto.NAME_FIELD_NUMBER})) == NodeProto(name="conv")


def test_integers_are_read_packed_or_not():
    values = [0, 300, -1]
    tensor = read_message(TensorProto(dims=values, int64_data=values).SerializeToString())
    assert tensor.integers(TensorProto.DIMS_FIELD_NUMBER) == values
    assert tensor.integers(TensorProto.INT64_DATA_FIELD_NUMBER) == values


def test_the_library_reads_what_it_wrote():
    packed = encode_varint(1) + encode_varint(70_000)
    tensor = TensorProto.FromString(encode_field(TensorProto.INT64_DATA_FIELD_NUMBER, packed))
    assert tensor.int64_data == [1, 70_000]


@pytest.mark.parametrize("data", [b"", b"\0\0", b"\x0b", b"\x0a\x05ab", b"\x0a\x01\xff", b"\x80"])
def test_a_damaged_file_is_refused(tmp_path, data):
    path = tmp_path / "model"
    path.write_bytes(data)
    with pytest.raises(DamagedMessage), wire.open_message(path) as message:
        message.text(1)


@pytest.mark.parametrize("limit", ["MAX_FIELDS", "MAX_COPIED_BYTES"])
def test_limits_hold_only_where_they_are_asked_for(monkeypatch, limit):
    monkeypatch.setattr(wire, limit, 2)
    data = NODE.SerializeToString()
    assert read_message(data).text(NodeProto.NAME_FIELD_NUMBER) == "conv"
    with pytest.raises(UserError, match="more than 2"):
        read_message(data, limited=True).text(NodeProto.NAME_FIELD_NUMBER)
