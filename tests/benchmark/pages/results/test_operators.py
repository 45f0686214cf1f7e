import json
import re

import pytest

from tests.rig.api import latency


def operator(name, time, module=None, op_type="Conv", unit="cpu", node="", **facts):
    measured = latency(time, scope="operator", type=name, op_type=op_type)
    if not module:
        return measured
    nodes = [{"name": node, "op_type": op_type}, {"name": "act", "op_type": "Relu"}] if node else []
    return measured | {"facts": {"module": module, "compute_unit": unit, "nodes": nodes, **facts}}


OPERATORS = [
    operator("partition", 100, "(not led back)", "QNN", "npu (qnn)"),
    operator(
        "d_nchwc",
        500,
        "layer.0/conv",
        node="/layer.0/conv/<b>Conv",
        multiply_adds=5_000_000,
        moved_bytes=1_000_000,
        parameter_bytes=2000,
        inputs=[{"dtype": "float32", "shape": [1, 8, 4]}],
    ),
    operator("e_nchwc", 250, "layer.1/conv", node="e", multiply_adds=1e6, moved_bytes=2e6),
    operator("pool", 150, "layer.1/pool", "MaxPool", node="p", multiply_adds=0, moved_bytes=0),
]


@pytest.fixture
def ids(api):
    api.store(latency(900), *OPERATORS)
    return [result["id"] for result in api.results()]


def traces(reader, path):
    text = reader.get(f"/benchmark/{path}").text
    figure = re.search(r'<script type="application/json">(.*?)</script>', text)
    return {trace["name"]: trace for trace in json.loads(figure[1])["data"]}


def test_facts_come_back_as_they_were_stored(api, ids):
    whole, _, convolution, *_ = api.results()
    assert whole["facts"] is None
    assert convolution["facts"]["inputs"] == [{"dtype": "float32", "shape": [1, 8, 4]}]
    assert convolution["facts"]["multiply_adds"] == 5_000_000


def test_modules_add_up_and_what_is_unknown_stays_blank(ids, read):
    text = read(f"results/{ids[0]}/operators")
    assert "4 operators 1 ms The work leaves" in text
    assert "layer.* 900 us 90.0% 6 M 13.3 3.33 3 conv 750 us 75.0% 6 M 16 4 2 pool" in text
    assert "(not led back) 100 us 10.0% 1 " in text
    assert "/layer.0/conv/<b>Conv + Relu d_nchwc 500 us 50.0% 5 M 20 2 2 kB Conv cpu after" in text
    assert "layer.1 400 us 40.0%" in read(f"results/{ids[0]}/operators?blocks=apart")


def test_a_module_narrows_the_operators(ids, read):
    text = read(f"results/{ids[0]}/operators?module=layer.*/conv")
    assert "d_nchwc" in text and "e_nchwc" in text and "MaxPool" not in text
    assert "d_nchwc" not in read(f"results/{ids[0]}/operators?module=layer.1")
    assert "No operator is in that module" in read(f"results/{ids[0]}/operators?module=layer")


def test_each_ceiling_of_the_roofline_says_where_it_comes_from(ids, reader, read):
    measured = traces(reader, f"results/{ids[0]}/operators")
    assert list(measured) == ["Conv", "20 GFLOP/s, the best here", "8 GB/s, the best here"]
    assert (measured["Conv"]["x"], measured["Conv"]["y"]) == ([10, 1], [20, 8])
    given = traces(reader, f"results/{ids[0]}/operators?peak_gflops=80&peak_gbs=")
    assert given["80 GFLOP/s, as given"]["x"][0] == given["8 GB/s, the best here"]["x"][1] == 10
    assert "peak_gbs" in read(f"results/{ids[0]}/operators?peak_gbs=nan", status=400)


def test_operators_that_were_stored_without_facts_still_show(api, read):
    api.store(latency(9), operator("conv", 6), operator("relu", 2, op_type="Relu"))
    text = read(f"results/{api.results()[0]['id']}/operators")
    assert "with their times alone" in text
    assert "conv 6 us 75.0% Conv relu 2 us 25.0% Relu" in text


def test_an_operators_own_page_gives_its_facts(ids, read):
    text = read(f"results/{ids[2]}")
    assert "Module layer.0/conv Unit cpu Multiply-adds 5 M GFLOP/s 20 GB/s 2" in text
    assert "Reads float32 1×8×4 Stands for /layer.0/conv/<b>Conv (Conv), act (Relu)" in text


def test_two_stored_runs_with_different_graphs_are_compared_by_module_and_type(api, read):
    api.store(latency(900), *OPERATORS[1:], user_identifier="float")
    quantized = operator("q", 300, "layer.0/conv", "QLinearConv", node="/layer.0/conv/Conv_quant")
    api.store(latency(700), quantized, *OPERATORS[2:], user_identifier="int8")
    text = read("compare?control=float&treatment=int8")
    assert "as measured, and are not told from noise" in text
    assert "layer.*/conv -200 us -26.7% 750 us 550 us" in text
    assert "layer.0/conv -200 us -40.0%" in text
    assert "Conv -200 us -26.7% 750 us 550 us Conv, QLinearConv" in text
    assert "/layer.0/conv/Conv_quant + Relu q +300 us" in text


def test_a_reader_goes_from_the_roofline_to_where_the_graph_leaves_the_accelerator(
    transactional_db, live_server, ids, page
):
    page.goto(f"{live_server.url}/benchmark/results/{ids[0]}/operators")
    page.wait_for_selector(".figure.drawn")
    assert page.locator(".figure .scatterlayer .point").count() == 2
    page.click("#exits a")
    assert page.text_content("text.graph-exit") == "leaves npu (qnn)"
    details = page.inner_text(".graph-details")
    for fact in ("/layer.0/conv/<b>Conv + Relu", "d_nchwc", "cpu, after npu (qnn)", "5 M"):
        assert fact in details
    page.fill(".graph input", "layer.1/")
    assert page.text_content(".graph-found") == "1 of 2"
