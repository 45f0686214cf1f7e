"""Follows the tutorial, with its real model."""

import os
import re
import sys
from pathlib import Path

import requests

from tests.docs.desk import leave_running, type_in
from tests.docs.manual import PAGES, TUTORIAL, blocks
from tests.rig.lab import wait_for
from tests.rig.needs import need

TEXT = PAGES[TUTORIAL]
MODEL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"
SLOWED = r"/encoder/layer\.\d/intermediate/dense/MatMul"


def has_hub():
    try:
        return requests.head(MODEL, timeout=10).ok
    except requests.RequestException:
        return False


def test_the_tutorial_catches_the_regression_and_names_its_operators(own_lab):
    need(has_hub(), "Hugging Face cannot be reached")
    lab = own_lab
    lab.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{lab.env['PATH']}"
    (script,) = blocks(TEXT, "python")
    (lab.folder / "regress.py").write_text(script)
    # The first block installs ailab.
    _, *typed = blocks(TEXT, "sh")

    printed = {}
    for line in "".join(typed).splitlines():
        command = line.split()[1]
        if command == "serve":
            leave_running(lab, f"{line} --bind 127.0.0.1:{lab.port}")
        elif command == "agent":
            leave_running(lab, line)
            wait_for(lambda: "is ready" in lab.log("agent"), what="the agent")
        else:
            printed[command] = type_in(lab, line, status=int(command == "compare"))

    assert "idle" in printed["devices"]
    assert "Slowest operators" in printed["run"]
    verdict = printed["compare"]
    assert re.search(r"latency +slower", verdict)
    assert "The answers agree" in verdict
    assert re.search(rf"Operators that changed.*\n.*\n{SLOWED}", verdict)
    for command in ("run", "compare"):
        url = re.search(r"Result URL => (\S+)", printed[command])[1]
        assert url.replace(lab.url, "http://127.0.0.1:8000") in TEXT
        assert "latency" in requests.get(url, timeout=30).text
