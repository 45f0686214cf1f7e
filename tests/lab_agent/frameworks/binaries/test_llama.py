"""Where llama-bench and its libraries come from, and what is refused before it starts."""

import json
import os
import shutil
import struct
import subprocess
import tarfile

import psutil
import pytest

from ailab import UserError, check, plan
from ailab.commits.builds import Builder
from ailab.commits.repository import Repository as Git
from benchmark.core.executables import processor_of
from lab_agent.frameworks.binaries import gguf
from tests.lab_agent.frameworks.runs import run, standin
from tests.rig.gguf_models import entry, text, write_llama
from tests.rig.needs import need
from tests.rig.releases import Repository

UBUNTU = "ubuntu-arm64" if processor_of(os.uname().machine) == "arm64" else "ubuntu-x64"
# Its rate is the product of a library's library, and of a backend that it opens beside itself.
BENCH = r"""
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
int llama(void);
int main(int count, char **words) {
    char path[4096];
    snprintf(path, sizeof path, "%s/libggml-cpu-any.so", dirname(words[0]));
    int (*backend)(void) = dlsym(dlopen(path, RTLD_NOW), "backend");
    printf("{\"n_prompt\": 0, \"n_gen\": 8, \"avg_ts\": %d}\n", llama() * backend());
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A build as CMake installs it: bin/ and lib/, with versioned libraries behind links."""
    need(shutil.which("gcc"), "gcc is not installed")
    root = tmp_path_factory.mktemp("llama")
    (root / "bin").mkdir()
    (root / "lib").mkdir()

    def compile_to(output, source, *flags):
        command = ["gcc", "-x", "c", "-", "-o", output, "-Llib", "-Wl,-rpath-link,lib", *flags]
        subprocess.run(command, input=source, text=True, cwd=root, check=True)

    def library(name, source, *flags):
        soname = f"-Wl,-soname,{name}.so.0,-rpath,$ORIGIN"
        compile_to(f"lib/{name}.so.0.1", source, "-shared", "-fPIC", soname, *flags)
        (root / f"lib/{name}.so.0").symlink_to(f"{name}.so.0.1")
        (root / f"lib/{name}.so").symlink_to(f"{name}.so.0")

    library("libggml", "int ggml(void) { return 3; }")
    library("libllama", "int ggml(void); int llama(void) { return ggml(); }", "-lggml")
    shutil.copy(root / "lib/libggml.so", root / "lib/libunused.so")
    compile_to("bin/libggml-cpu-any.so", "int backend(void) { return 7; }", "-shared", "-fPIC")
    compile_to("bin/llama-bench", BENCH, "-lllama", "-ldl", "-Wl,-rpath,$ORIGIN/../lib")
    return root


@pytest.fixture
def model(tmp_path):
    """A header alone. The context's length follows an entry of each kind."""
    entries = [
        entry("general.architecture", "llama"),
        text("general.tags") + struct.pack("<IIQ", 9, 8, 2) + text("a") + text("bc"),
        text("llama.sections") + struct.pack("<IIQ2i", 9, 5, 2, 1, 2),
        entry("llama.rope.scaling.original_context_length", 16),
        entry("llama.context_length", 1024),
    ]
    path = tmp_path / "tiny.gguf"
    path.write_bytes(struct.pack("<4sIQQ", b"GGUF", 3, 0, len(entries)) + b"".join(entries))
    return path


@pytest.fixture
def releases(tmp_path, monkeypatch):
    """List it after `rack`, so that it listens in the rack's network."""
    with Repository(tmp_path / "published") as server:
        monkeypatch.setenv("AILAB_LLAMA_RELEASES", server.env["AILAB_LLAMA_RELEASES"])
        yield server


def publish(releases, built, version, build):
    """As the makers pack it: one flat folder, named after the release, that keeps its links."""
    path = releases.folder / f"llama/{version}/llama-{version}-bin-{build}.tar.gz"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:gz") as archive:
        for file in built.glob("*/*"):
            archive.add(file, f"llama-{version}/{file.name}")
    return path


def rate(done):
    return done.net["tokens_per_second"].summary.mean


def test_a_user_s_program_keeps_its_libraries(tmp_path, model, built):
    link = tmp_path / "llama-bench"
    link.symlink_to(built / "bin/llama-bench")
    (cell,) = plan(model, program=link).plans[0].cells
    names = {entry.filename for entry in cell.model.libraries}
    assert names == {"libllama.so.0", "libggml.so.0", "libggml-cpu-any.so"}
    assert rate(run(tmp_path, model, link)) == 21


def test_the_host_s_own_program_is_found_on_the_path(tmp_path, model, built, releases, monkeypatch):
    monkeypatch.setenv("PATH", f"{built}/bin:{os.environ['PATH']}")
    assert check(model) == []
    assert (rate(run(tmp_path, model)), releases.asked) == (21, [])


def test_a_phone_gets_the_makers_release_once(tmp_path, model, built, rack, releases):
    rack.phone().set_props({"ro.product.cpu.abilist": "arm64-v8a"})
    publish(releases, built, "b9222", "android-arm64")
    for _ in range(2):
        assert rate(run(tmp_path, model, platform="android")) == 21
    assert releases.asked == ["/llama/b9222/llama-b9222-bin-android-arm64.tar.gz"]


def test_an_offline_lab_fetches_the_release_ahead(own_lab, built, releases):
    archive = publish(releases, built, "b9222", "android-arm64")
    own_lab.env |= releases.env
    listing = own_lab.json("runtimes", "fetch", "llama.cpp", "--system", "android")
    assert [kept["name"] for kept in listing["archives"]] == [archive.name]


def test_each_commit_s_build_keeps_its_own_libraries(tmp_path, model, built):
    source = tmp_path / "source"
    source.mkdir()
    git = ["git", "-C", source, "-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    commits = []
    for factor in (2, 5):
        (source / "ggml.c").write_text(f"int ggml(void) {{ return {factor}; }}")
        subprocess.run([*git, "add", "ggml.c"], check=True)
        subprocess.run([*git, "commit", "-qm", "Change the rate"], check=True)
        commits.append(subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip())

    command = f"cp -a {built}/. . && gcc -shared -fPIC ggml.c -o lib/libggml.so.0.1"
    builder = Builder(Git.at(source), command, "bin/llama-bench")
    programs = [builder.build(commit) for commit in commits]
    runs = [run(tmp_path, model, program) for program in programs]
    assert [rate(done) for done in runs] == [14, 35]
    assert len({done.batch.conditions["program_sha256"] for done in runs}) == 2


def test_a_phone_with_no_release_is_told_to_build_one(tmp_path, model, rack):
    rack.phone()
    done = run(tmp_path, model, platform="android", status="USER_ERROR")
    assert "publish no llama-bench for Android x86_64" in done.error


def test_a_release_is_chosen_and_has_to_be_whole(tmp_path, model, built, releases):
    publish(releases, built, "b9300", UBUNTU)
    assert rate(run(tmp_path, model, runtime_version="9300")) == 21

    cut = publish(releases, built, "b9301", UBUNTU)
    cut.write_bytes(cut.read_bytes()[:-4])
    absent = f"llama-b9302-bin-{UBUNTU}.tar.gz is not found). Check that address, or choose another"
    for version, said in (("b9301", "cut off or damaged"), ("b9302", absent)):
        assert said in run(tmp_path, model, status="USER_ERROR", runtime_version=version).error
    with pytest.raises(UserError, match="such as b9222"):
        plan(model, settings={"runtime_version": "../latest"})


def test_the_depth_reaches_the_tool_and_the_results(tmp_path, model):
    done = run(tmp_path, model, standin(tmp_path, "llama-bench"), context_depth=512)
    assert done.given[0]["flags"]["n_depth"] == "512"
    assert done.net["tokens_per_second"].params == {"generated_tokens": 128, "context_depth": 512}


@pytest.mark.parametrize("read", [plan, check])
@pytest.mark.parametrize(
    "settings",
    [{"context_depth": 513}, {"prompt_tokens": "16,1025"}, {"generated_tokens": 1025}],
    ids=json.dumps,
)
def test_a_context_past_the_model_s_is_refused(model, read, settings):
    with pytest.raises(UserError, match=r"context of 1,025 tokens, but tiny\.gguf allows 1,024"):
        read(model, settings=settings)
    read(model, settings=settings | {"check_limits": False})


def test_a_test_of_no_tokens_is_refused(model):
    with pytest.raises(UserError, match="both 0"):
        plan(model, settings={"prompt_tokens": 0, "generated_tokens": 0})


def test_a_damaged_header_gives_no_limit(model):
    whole = model.read_bytes()
    for end in range(len(whole)):
        model.write_bytes(whole[:end])
        assert gguf.read_header(model).context_length is None
        model.write_bytes(whole[:end] + b"\xff" * 40)
        assert gguf.read_header(model).context_length != 1024


def test_a_model_larger_than_the_memory_is_not_launched(tmp_path, model, monkeypatch):
    memory = psutil.virtual_memory()._replace(total=100)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    program = standin(tmp_path, "llama-bench")
    done = run(tmp_path, model, program, status="USER_ERROR")
    assert ("has 100 B of memory" in done.error, done.given) == (True, [])
    forced = run(tmp_path, model, program, check_limits="false")
    assert forced.net["tokens_per_second"].params == {"generated_tokens": 128}


def test_the_cache_has_to_fit_beside_the_weights(tmp_path, monkeypatch):
    model = write_llama(tmp_path / "tiny.gguf")
    memory = psutil.virtual_memory()._replace(total=model.stat().st_size + 1024 * 256)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    program = standin(tmp_path, "llama-bench")
    run(tmp_path, model, program, context_depth=512)
    done = run(tmp_path, model, program, status="USER_ERROR", context_depth=513)
    assert ("its cache of 1,025 tokens" in done.error, done.given) == (True, [])
