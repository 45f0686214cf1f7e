import json
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ailab.cli.report import report
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.parsers import FORMATS, ParseError, UnknownFormat, parse
from benchmark.parsers.log_files import read_log
from tests.benchmark.parsers.reading import LOGS


@pytest.fixture
def log(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "run.log").write_bytes(text.encode(encoding))
        return str(tmp_path / "run.log")

    return write


def run(*arguments):
    return CliRunner().invoke(report, arguments, catch_exceptions=False)


def type_rows(text):
    table = text[text.index("Operator type") :].split("Whole run")[0]
    return [line.replace(" us", "").split() for line in table.splitlines()[1:]]


def test_onnx_mlir_s_table_has_count_average_cumulative_and_percent(log):
    printed = run(log(LOGS["onnx-mlir"]), "--warmup", "1").stdout
    assert type_rows(printed) == [
        ["onnx.Conv", "1", "300.000", "300.000", "90.4%"],
        ["onnx.Add", "2", "25.000", "50.000", "15.1%"],
        ["onnx.Loop", "1", "2.000", "2.000", "0.6%"],
    ]
    assert "5 read, 1 dropped as warm-up, 4 kept" in printed


@pytest.mark.parametrize(
    ("name", "warmup"), [("generated_26sets_w2", "2"), ("generated_3sets_w0", "0")]
)
def test_the_table_equals_onnx_mlir_s_own_report(samples, name, warmup):
    folder = samples / "tool-outputs" / "onnx-mlir"
    own = re.findall(
        r"(?m)^  (\S+), (\d+), (\S+), (\S+), (\S+%)",
        (folder / f"{name}.make-report.txt").read_text(),
    )
    expected = [
        [op, count, f"{float(mean):.3f}", f"{float(total):.3f}", share]
        for op, count, mean, total, share in own
    ]
    assert type_rows(run(str(folder / f"{name}.log"), "--warmup", warmup).stdout) == expected


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_prints_as_text_and_as_json(log, format):
    path = log(LOGS[format])
    assert run(path).stdout.startswith(format)
    assert len(json.loads(run(path, "--json").stdout)["results"]) == len(
        parse(LOGS[format]).measurements
    )


def test_a_pipe_is_read_and_warnings_stay_out_of_the_json():
    command = [sys.executable, "-c", "from ailab.cli import main; main()", "report", "-", "--json"]
    piped = b"\xef\xbb\xbf" + LOGS["executorch"].encode() + b"\xff PyTorchObserver {\r\n"
    done = subprocess.run(command, input=piped, capture_output=True, check=True)
    latency = json.loads(done.stdout)["results"][0]
    assert (latency["mean"], latency["p50"], latency["device"]) == (5500, None, "Pixel 8")
    assert done.stderr == b"Warning: 1 broken line was skipped.\n"


def test_a_log_of_only_failures_is_an_error(log):
    with pytest.raises(UserError, match=r"holds no results\. Suite\.test failed\."):
        run(log("Test Case 'Suite.test' failed (0.1 seconds)"))


def test_an_error_names_the_file_and_the_cause(log, tmp_path):
    with pytest.raises(
        UnknownFormat, match=r"run\.log: The log holds no results in a known format"
    ):
        read_log(log("hello"))
    with pytest.raises(ParseError, match=r"gone\.log: No such file"):
        read_log(tmp_path / "gone.log")
    with pytest.raises(ParseError, match=r"run\.log: .*UTF-16"):
        read_log(log(LOGS["ncnn"], "utf-16"))


def test_a_log_past_the_limit_is_refused(log, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", 10)
    with pytest.raises(ParseError, match="larger than"):
        read_log(log(LOGS["ncnn"]))


@pytest.mark.parametrize(
    ("text", "stream"), [(LOGS["ncnn"], "stdout"), ("no results", "stderr")], ids=["data", "error"]
)
def test_a_closed_pipe_is_not_a_regression(log, text, stream):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: closed}
        done = subprocess.run(
            [sys.executable, "-m", "ailab", "report", log(text)], check=False, **streams
        )
    assert (done.returncode, done.stdout or done.stderr or b"") == (141, b"")


@pytest.mark.parametrize("suffix", ["gz", "zip", "xz", "bz2", "zst", "GZ"])
def test_a_packed_log_is_told_to_be_unpacked(tmp_path, suffix):
    (path := tmp_path / f"l.log.{suffix}").write_bytes(b"\x1f\x8b")
    with pytest.raises(ParseError, match=rf"l\.log\.{suffix}: .*Unpack it"):
        read_log(path)
