"""A user's own build of a runtime: a library, an AAR or a wheel."""

import hashlib

import pytest

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes import archives
from lab_agent.runtimes.archives import from_file
from lab_agent.runtimes.library import Library, Target
from tests.rig.releases import onnxruntime_aar, onnxruntime_wheel, shared_library, write_zip

PHONE = Target("Android", "arm64-v8a")
BOARD = Target("Linux", "aarch64", "glibc 2.36")
FOR_LINUX = shared_library("arm64", "libc.so.6")


def load(path, target, name="onnxruntime"):
    file = Library(path.name, path, hashlib.sha256(path.read_bytes()).hexdigest())
    return from_file(name, target, file, path.parent, Deadline(30))


def test_a_library_gets_the_runtimes_own_name(tmp_path):
    path = tmp_path / "patched build.so"
    path.write_bytes(shared_library())
    runtime = load(path, PHONE)
    assert runtime.main.name == runtime.main.path.name == "libonnxruntime.so"
    assert runtime.main.path.read_bytes() == shared_library()
    assert (runtime.version, runtime.origin) == ("", "patched build.so")


def test_an_aar_brings_its_abis_libraries_and_nothing_else(tmp_path):
    others = ["jni/arm64-v8a/libc++_shared.so", "jni/arm64-v8a/../../libescape.so", "/libroot.so"]
    members = onnxruntime_aar() | dict.fromkeys(others, b"other")
    runtime = load(write_zip(tmp_path / "scratch" / "build.zip", members), PHONE)
    assert [library.name for library in runtime.beside] == ["libc++_shared.so"]
    assert set(tmp_path.rglob("*.so")) == {library.path for library in runtime.libraries}


def test_a_wheels_name_gives_its_version(tmp_path):
    assert load(onnxruntime_wheel(tmp_path, "1.33.0"), BOARD).version == "1.33.0"


@pytest.mark.parametrize(
    ("content", "target", "cause"),
    [
        (shared_library("x86_64"), PHONE, "built for x86_64, but the device runs Android arm64"),
        (FOR_LINUX, PHONE, "built for Linux, but the device runs Android"),
        (shared_library(), BOARD, "built for Android, but the device runs Linux"),
        (FOR_LINUX, Target("Linux", "aarch64", "musl"), "needs glibc"),
        (FOR_LINUX, Target("macOS", "arm64"), "built for Linux or Android"),
        (b"\xcf\xfa\xed\xfe\x0c\0\0\1", BOARD, "built for macOS or iOS"),
        (b"", PHONE, "not a shared library, an AAR or a wheel"),
        (b"<html>Sign in</html>", PHONE, "not a shared library, an AAR or a wheel"),
    ],
)
def test_a_library_for_another_device_is_refused(tmp_path, content, target, cause):
    (tmp_path / "mine.so").write_bytes(content)
    with pytest.raises(UserError, match=f"^mine.so .*{cause}"):
        load(tmp_path / "mine.so", target)


def test_an_archive_for_another_device_or_runtime_is_refused(tmp_path):
    aar = write_zip(tmp_path / "mine.aar", onnxruntime_aar())
    with pytest.raises(
        UserError, match=r"for Android arm64-v8a, x86_64, but .* Android armeabi-v7a"
    ):
        load(aar, Target("Android", "armeabi-v7a"))
    with pytest.raises(UserError, match=r"for Android arm64-v8a, x86_64, but .* Linux aarch64"):
        load(aar, BOARD)
    with pytest.raises(UserError, match=r"holds no libLiteRt\.so: it is not LiteRT"):
        load(aar, PHONE, "litert")
    with pytest.raises(UserError, match=r"\.whl is built for Linux, but the device runs Android"):
        load(onnxruntime_wheel(tmp_path, "1.30.0"), PHONE)


@pytest.mark.parametrize("name", ["mine.so", "mine.aar"])
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, name):
    whole = shared_library()
    if name == "mine.aar":
        whole = write_zip(tmp_path / name, onnxruntime_aar()).read_bytes()
    for length in range(20, len(whole), 7):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(UserError, match=f"^{name} is cut off or damaged"):
            load(tmp_path / name, PHONE)


def test_an_archive_with_any_byte_changed_is_read_right_or_refused(tmp_path):
    path = write_zip(tmp_path / "mine.aar", {"jni/arm64-v8a/libonnxruntime.so": shared_library()})
    whole = path.read_bytes()
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= 0x8D
        path.write_bytes(changed)
        try:
            runtime = load(path, PHONE)
        except UserError:
            continue
        assert runtime.main.path.read_bytes() == shared_library()


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "UNPACKED_BYTES", 2**20)
    large = write_zip(tmp_path / "large.aar", onnxruntime_aar(code=bytes(2**20)))
    many = {f"jni/arm64-v8a/lib{number}.so": b"" for number in range(100)}
    for path in (large, write_zip(tmp_path / "many.aar", onnxruntime_aar() | many)):
        with pytest.raises(UserError, match="holds more than 64 libraries, or more than"):
            load(path, PHONE)
    assert not list(tmp_path.rglob("*.so"))
