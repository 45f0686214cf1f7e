"""The real llama-bench, on a tiny generated model."""

import json
import os
import re
import subprocess
from statistics import fmean

import pytest

from lab_agent.frameworks.binaries import gguf
from tests.lab_agent.frameworks.runs import run
from tests.rig.gguf_models import llama_bench, write_llama


@pytest.fixture
def model(tmp_path):
    return write_llama(tmp_path / "tiny.gguf")


def test_a_bare_model_s_rates_are_llama_bench_s_own(tmp_path, model, monkeypatch):
    monkeypatch.setenv("PATH", f"{llama_bench().parent}:{os.environ['PATH']}")
    lengths = {"prompt_tokens": 32, "generated_tokens": 8, "context_depth": 16}
    done = run(tmp_path, model, threads=1, iter=3, **lengths)
    prefill, decoding = (float(rate) for rate in re.findall(r'"avg_ts": ([\d.]+)', done.log))
    assert fmean(done.net["prefill_tokens_per_second"].values) == pytest.approx(prefill)
    assert fmean(done.net["tokens_per_second"].values) == pytest.approx(decoding)

    first_token = done.net["time_to_first_token"]
    assert first_token.params == lengths | {"threads": 1}
    rates = done.net["prefill_tokens_per_second"].values
    assert first_token.values == pytest.approx([32e6 / rate for rate in rates])


def test_a_build_runs_on_a_phone_with_its_libraries(tmp_path, model, rack):
    rack.phone()
    lengths = {"prompt_tokens": 8, "generated_tokens": 4}
    done = run(tmp_path, model, llama_bench(), platform="android", threads=1, iter=2, **lengths)
    assert len(done.net["tokens_per_second"].values) == 2


def test_the_size_of_the_cache_is_what_llama_cpp_allocates(model):
    flags = ["-p", "0", "-n", "1", "-d", "1023", "-r", "1", "-t", "1", "-v", "-o", "json"]
    done = subprocess.run(
        [llama_bench(), "-m", model, *flags], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)[0]["n_depth"] == 1023
    mebibytes = re.search(r"KV buffer size = +([\d.]+) MiB", done.stderr)[1]
    assert gguf.read_header(model).cache_bytes_per_token * 1024 == float(mebibytes) * 2**20
