"""The makers' releases, from a local server of their repositories' layout."""

import hashlib
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import psutil
import pytest

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline, Stopped
from lab_agent.runtimes.catalog import Unpublished
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.library import Target
from lab_agent.runtimes.providing import Request, provide
from lab_agent.runtimes.store import RuntimeStore
from tests.rig.needs import need
from tests.rig.releases import Repository, onnxruntime_aar, onnxruntime_wheel, shared_library

PHONE = Target("Android", "arm64-v8a")
BOARD = Target("Linux", "aarch64", "glibc 2.36")
AAR = "onnxruntime-android"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    with Repository(tmp_path / "web") as repository:
        for name, value in repository.env.items():
            monkeypatch.setenv(name, value)
        yield repository


@pytest.fixture
def store(tmp_path):
    return RuntimeStore(tmp_path / "home")


def get(store, target=PHONE, version="1.30.0", name="onnxruntime", gpu=False):
    return store.get(name, target, Deadline(120), version, gpu)


def refusal(store, *arguments, **options):
    with pytest.raises(UserError) as caught:
        get(store, *arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_an_aar_is_downloaded_once_for_all_abis_and_workers(repository, store):
    repository.publish_aar(AAR, "1.30.0", onnxruntime_aar())
    targets = [PHONE, Target("Android", "x86_64")] * 4
    with ThreadPoolExecutor(8) as workers:
        runtimes = list(workers.map(lambda target: get(store, target), targets))

    assert len([path for path in repository.asked if path.endswith(".aar")]) == 1
    for target, runtime in zip(targets, runtimes, strict=True):
        content = shared_library(target.processor)
        assert [library.name for library in runtime.libraries] == ["libonnxruntime.so"]
        assert runtime.main.path.read_bytes() == content
        assert runtime.main.sha256 == hashlib.sha256(content).hexdigest()
        assert runtime.version == "1.30.0"


def test_a_kept_release_is_neither_fetched_nor_unpacked_again(repository, store):
    repository.publish_aar(AAR, "1.30.0", onnxruntime_aar())
    first = get(store)
    inode = first.main.path.stat().st_ino
    repository.asked.clear()
    assert get(store) == first
    assert first.main.path.stat().st_ino == inode
    assert not repository.asked


def test_a_library_that_was_changed_is_restored_from_its_archive(repository, store):
    repository.publish_aar(AAR, "1.30.0", onnxruntime_aar())
    path = get(store).main.path
    path.chmod(0o755)
    path.write_bytes(b"overwritten")
    repository.status = 503
    assert get(store).main.path.read_bytes() == shared_library()


def test_devices_get_the_hosts_release_by_default(repository, store):
    repository.publish_aar(AAR, version("onnxruntime"), onnxruntime_aar())
    assert get(store, version="").version == version("onnxruntime")


def test_an_unpublished_patch_release_gives_way_only_as_a_default(repository, store, monkeypatch):
    monkeypatch.setattr("lab_agent.runtimes.store.installed", lambda name: None)
    repository.publish_aar("litert", "2.4.0", {"jni/arm64-v8a/libLiteRt.so": shared_library()})
    assert get(store, version="", name="litert").version == "2.4.0"
    repository.asked.clear()
    assert get(store, version="", name="litert").version == "2.4.0"
    assert not repository.asked
    said = refusal(store, PHONE, "2.4.1", "litert")
    assert f"LiteRT 2.4.1 is not published for Android ({repository.url}/maven2/" in said


@pytest.mark.parametrize("release", ["2.2.0", "2.3.0"])
def test_litert_has_its_gpu_accelerator_only_on_request(repository, store, release):
    main = {"jni/arm64-v8a/libLiteRt.so": shared_library()}
    accelerator = {"jni/arm64-v8a/libLiteRtClGlAccelerator.so": shared_library(code=b"gpu")}
    if release == "2.2.0":
        repository.publish_aar("litert", release, main | accelerator, ["sha256"])
    else:
        repository.publish_aar("litert", release, main, ["sha256"])
        repository.publish_aar("litert-gpu", release, accelerator, ["sha256"])

    with_gpu = get(store, PHONE, release, "litert", gpu=True)
    plain = get(store, PHONE, release, "litert")
    assert [library.name for library in with_gpu.beside] == ["libLiteRtClGlAccelerator.so"]
    assert list(plain.main.path.parent.glob("*.so")) == [plain.main.path]


@pytest.mark.parametrize(
    ("sums", "cause"),
    [(["sha1"], "arrived with the sha1"), (["sha256"], "with the sha256"), ([], "No checksum")],
)
def test_an_aar_without_its_published_sum_is_not_kept(repository, store, sums, cause):
    path = repository.publish_aar(AAR, "1.30.0", onnxruntime_aar(), sums)
    path.write_bytes(path.read_bytes()[:-10])
    assert cause in refusal(store)
    assert not list(store.folder.rglob("*.aar"))


def test_a_failed_download_says_what_to_put_where_and_that_is_used(repository, store, monkeypatch):
    path = repository.publish_aar(AAR, "1.30.0", onnxruntime_aar())
    repository.status = 503
    mirror = repository.url.replace("://", "://lab:hunter2@")
    monkeypatch.setenv("AILAB_MAVEN_CENTRAL", f"{mirror}/maven2")
    message = refusal(store)
    url = f"{repository.url}/{path.relative_to(repository.folder)}"
    assert f"Fetch {url} and put it in {store.folder}" in message
    assert "hunter2" not in message

    (store.folder / path.name).write_bytes(path.read_bytes()[:300])
    assert f"cut off or damaged. Download it again. Remove it from {store.folder}" in refusal(store)
    shutil.copy(path, store.folder)
    assert get(store).main.path.read_bytes() == shared_library()


def test_a_wheel_comes_through_pips_own_settings(repository, store):
    repository.publish_wheel("1.30.0")
    runtime = get(store, BOARD)
    names = [library.name for library in runtime.libraries]
    assert names == ["libonnxruntime.so", "libonnxruntime_providers_shared.so"]
    assert runtime.main.path.read_bytes().endswith(b"1.30.0")

    assert "another runtime_version, such as 1.30.0" in refusal(store, BOARD, "1.99.0")
    old_board = Target("Linux", "aarch64", "glibc 2.24")
    assert "needs glibc 2.28, but the device has glibc 2.24" in refusal(store, old_board)


def test_a_wheel_without_its_published_sum_is_refused_and_one_put_there_is_used(repository, store):
    path = repository.publish_wheel("1.30.0")
    path.write_bytes(path.read_bytes() + b"more")
    message = refusal(store, BOARD)
    assert "does not have its published sum" in message
    assert f"onnxruntime-1.30.0-*-manylinux*_aarch64.whl and put it in {store.folder}" in message

    onnxruntime_wheel(store.folder, "1.30.0", "manylinux_2_27_aarch64.manylinux_2_28_aarch64")
    assert get(store, BOARD).version == "1.30.0"


def test_a_stopped_job_ends_pip(repository, store, monkeypatch):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as worker:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{silent.getsockname()[1]}/simple")
        others = set(psutil.Process().children())
        job = worker.submit(store.get, "onnxruntime", BOARD, Deadline(120, stop), "1.30.0")
        with silent.accept()[0]:
            stop.set()
            with pytest.raises(Stopped):
                job.result(30)
    assert set(psutil.Process().children()) <= others


@pytest.mark.parametrize(
    "target",
    [Target("Linux", "armv7l"), Target("Linux", "aarch64", "musl"), Target("iOS", "arm64")],
)
def test_a_system_with_no_release_is_told_of_runtime_library(repository, store, target):
    with pytest.raises(Unpublished, match=f"publish no library for {target}.*runtime_library=FILE"):
        get(store, target)
    assert not repository.asked


@pytest.mark.parametrize("text", ["1.3", "latest", "../1.2.3", "1.2.3 --index-url=x", "1.2.3/.."])
def test_a_version_is_a_whole_release(repository, store, text):
    assert "three numbers" in refusal(store, PHONE, text)


@pytest.mark.parametrize("asked", ["", "v" + version("onnxruntime")])
def test_the_host_uses_its_installed_wheel_in_place(repository, tmp_path, asked):
    runtime = provide(
        Request("onnxruntime", asked),
        Target("Linux", "x86_64"),
        home=tmp_path / "home",
        scratch=tmp_path,
        on_host=True,
        deadline=Deadline(10),
        say=print,
    )
    assert runtime.version == version("onnxruntime")
    assert runtime.main.path.parent.match("onnxruntime/capi")
    assert runtime.main.sha256 == hashlib.sha256(runtime.main.path.read_bytes()).hexdigest()
    assert not (tmp_path / "home").exists()


def test_the_installed_litert_leaves_out_its_python_bindings():
    runtime = installed("litert")
    need(runtime, "LiteRT is not installed")
    assert runtime.main.name.startswith("libLiteRt.")
    assert runtime.beside == ()
