"""ExecuTorch's own LLM runner, from its package."""

import base64
import shutil
import subprocess

import numpy as np
import pytest

from ailab import plan_comparison, run_local
from benchmark.core import limits
from tests.lab_agent.frameworks.runs import STANDINS, run, write_spec
from tests.rig.needs import need
from tests.rig.paths import ROOT
from tests.rig.plain_decoder import POSITIONS, PROMPT, VOCABULARY, plain_tokens

EXECUTORCH = ROOT / ".rig/executorch"
PYTHON = {"python": EXECUTORCH / "bin/python"}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    need(EXECUTORCH.exists(), "ExecuTorch is not installed: run tests/rig/fetch-executorch.sh")
    path = tmp_path_factory.mktemp("exported") / "decoder.pte"
    script = ROOT / "tests/rig/export_decoder_pte.py"
    subprocess.run([PYTHON["python"], "-B", script, path], check=True)
    return path


@pytest.fixture
def model(tmp_path, exported):
    return shutil.copy(exported, tmp_path / "m.pte")


def test_it_gives_the_tokens_of_a_plain_loop_past_the_end_of_the_text(tmp_path, model):
    np.save(tmp_path / "prompt.npy", [PROMPT])
    test = {"input_files": ["prompt.npy"], "output_files": {"tokens": "tokens.npy"}}
    spec = write_spec(tmp_path, {"format": "executorch", "files": {"model": "m.pte"}}, **test)
    most = POSITIONS - 1 - len(PROMPT)
    done = run(tmp_path, spec, generated_tokens=most, context_depth=2, iter=3, threads=1, **PYTHON)
    assert np.load(done.artifact("tokens.npy")).tolist() == [plain_tokens(PROMPT, 1 + most)]
    samples = {metric: len(result.values) for metric, result in done.net.items()}
    rates = ("time_to_first_token", "prefill_tokens_per_second", "tokens_per_second")
    assert [samples[metric] for metric in rates] == [3, 3, 3]
    assert (samples["time_between_tokens"], samples["peak_memory"]) == (3 * most, 1)
    assert done.net["tokens_per_second"].params["prompt_tokens"] == len(PROMPT) - 2
    assert "--profile" not in done.log


def test_a_context_past_the_programs_limit_is_refused_before_a_launch(tmp_path, model):
    done = run(tmp_path, model, status="USER_ERROR", prompt_tokens=40, generated_tokens=8, **PYTHON)
    assert "needs a context of 48 tokens, but the model allows 47." in done.error
    assert "--report" not in done.log


def test_a_sustained_run_keeps_the_steps_of_some_generations(tmp_path, model, monkeypatch):
    monkeypatch.setattr(limits, "SUSTAINED_SAMPLES", 25)
    lengths = {"prompt_tokens": 4, "generated_tokens": 2}
    done = run(tmp_path, model, duration="4s", threads=1, **lengths, **PYTHON)
    assert len(done.net["tokens_per_second"].values) == 25
    assert done.net.keys() >= {"sustained_tokens_per_second", "peak_prefill_tokens_per_second"}


def test_two_sides_generate_in_turns(model):
    settings = PYTHON | {"iter": 2}
    work = plan_comparison(model, settings=settings, treatment_settings={"threads": 1}, max_pairs=1)
    (job,) = run_local(work).jobs
    gates = [(found.metric, found.turns) for found in job.outcome.comparisons if found.primary]
    assert gates == [("prefill_tokens_per_second", True), ("tokens_per_second", True)]


def test_llama_main_is_given_its_flags_and_its_statistics_are_read(tmp_path, model):
    # In tiktoken's format, with one byte for each token.
    lines = [b"%s %d" % (base64.b64encode(bytes([30 + rank])), rank) for rank in range(VOCABULARY)]
    (tmp_path / "tokenizer.model").write_bytes(b"\n".join(lines))
    files = {"model": "m.pte", "tokenizer": "tokenizer.model"}
    path = {"PATH": f"{EXECUTORCH}/bin:/usr/bin:/bin"}
    spec = write_spec(tmp_path, {"format": "executorch", "files": files}, prompt="it's a", env=path)
    done = run(tmp_path, spec, STANDINS / "llama_main", generated_tokens=2, threads=1)
    flags = "--max_new_tokens=3 --temperature=0 --ignore_eos=true --warmup=true --cpu_threads=1"
    assert flags in done.batch.command
    assert (done.net["prompt_tokens"].values, done.net["generated_tokens"].values) == ([6], [2])
    assert "time_to_first_token" in done.net
