"""Real runs with over a thousand series, and what users see when the server is at fault."""

import sqlite3
from contextlib import closing, contextmanager
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
import requests
from onnx import TensorProto, helper, numpy_helper

from tests.rig.lab import write_spec
from tests.rig.postgres import query


@pytest.fixture(scope="module", autouse=True)
def agent(lab):
    lab.start_agent()


def write_chain(path, nodes, width):
    """Products with one matrix, which the runtime cannot fuse."""
    steps = [
        helper.make_node("MatMul", [f"t{n}", "w"], [f"t{n + 1}"], f"step{n}") for n in range(nodes)
    ]
    first = helper.make_tensor_value_info("t0", TensorProto.FLOAT, [16, 16])
    last = helper.make_tensor_value_info(f"t{nodes}", TensorProto.FLOAT, [16, 16])
    weights = [numpy_helper.from_array(np.eye(16, dtype=np.float32), "w")]
    if width:
        # Work that leaves the inputs and the answers as they are.
        weights.append(numpy_helper.from_array(np.eye(16, width, dtype=np.float32), "widen"))
        weights.append(numpy_helper.from_array(np.eye(width, 16, dtype=np.float32), "narrow"))
        for n, step in enumerate(steps):
            step.input[1] = "narrow" if n % 2 else "widen"
        weights.pop(0)
    graph = helper.make_graph(steps, "chain", [first], [last], weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )
    return path


def test_a_gate_on_two_models_of_500_nodes_gives_its_verdict(lab, tmp_path):
    control = write_chain(tmp_path / "old.onnx", 500, width=0)
    treatment = write_chain(tmp_path / "new.onnx", 500, width=1024)
    junit = tmp_path / "junit.xml"
    sides = ["--control", control, "--treatment", treatment]
    quick = ["--set", "iter=3", "--set", "warmup=1", "--set", "threads=1"]
    report = lab.json("compare", *sides, *quick, "--junit", junit, status=1)
    assert report["comparisons"][0]["verdict"] == "slower"
    (job,) = report["jobs"]
    assert sum(result["scope"] == "operator" for result in job["results"]) == 1000
    assert "slower" in ElementTree.parse(junit).find(".//failure").get("message")
    for page in (f"jobs/{job['id']}", f"compare?job={job['id']}", f"compare/graph?job={job['id']}"):
        assert requests.get(f"{lab.url}/benchmark/{page}", timeout=60).status_code == 200


@contextmanager
def without_table(lab, table):
    """Statements that the database refuses, as a fault in the server's code would write."""

    def execute(sql):
        if "DATABASE_URL" in lab.env:
            query(lab.env["DATABASE_URL"], sql)
            return
        with closing(sqlite3.connect(lab.home / "ailab.sqlite3", timeout=30)) as database:
            database.execute(sql)

    execute(f"ALTER TABLE {table} RENAME TO hidden")
    try:
        yield
    finally:
        execute(f"ALTER TABLE hidden RENAME TO {table}")


def test_a_fault_of_the_servers_own_is_named_and_not_waited_out(lab, tmp_path):
    lab.ailab("run", write_spec(tmp_path), "--id", "before")
    with without_table(lab, "benchmark_samples"):
        said = lab.ailab("follow", "before", status=3).stderr
        assert "fault in ailab itself" in said
        assert "gone away" not in said
        assert requests.get(f"{lab.url}/api/v1/results", timeout=60).status_code == 500
        assert (
            requests.get(f"{lab.url}/benchmark/visualize?chart=samples", timeout=60).status_code
            == 500
        )
        (job,) = lab.json("run", write_spec(tmp_path), status=3)["jobs"]
    assert (job["status"], job["attempts"]) == ("FAILED", 1)
    assert "fault in ailab itself" in job["error"]
    assert "benchmark_samples" in lab.log("server")
    assert lab.json("run", write_spec(tmp_path))["jobs"][0]["status"] == "DONE"
