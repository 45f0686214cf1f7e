import hashlib

import pytest

from benchmark.core.errors import LabError
from lab_agent.deadline import Deadline
from lab_agent.launch.diagnosis import lab_fault
from lab_agent.launch.file_cache import FileCache

FILES = {
    hashlib.sha256(content).hexdigest(): content for content in (b"a" * 100, b"b" * 100, b"c" * 100)
}
A, B, C = FILES


@pytest.fixture
def fetched():
    return []


@pytest.fixture
def use(tmp_path, fetched):
    cache = FileCache(
        tmp_path / "cache",
        250,
        lambda sha256, _: fetched.append(sha256) or [FILES.get(sha256, b"?")],
    )

    def use(sha256, keep=False):
        path = cache.link(sha256, tmp_path / sha256, Deadline(10))
        assert path.read_bytes() == FILES[sha256]
        if not keep:
            path.unlink()

    return use


def test_the_file_used_longest_ago_makes_room(use, fetched):
    for sha256 in (A, B, A, C, A, B):
        use(sha256)
    assert fetched == [A, B, C, B]


def test_a_file_in_use_is_not_evicted(use, fetched, tmp_path):
    use(A, keep=True)
    use(B)
    use(C)
    assert {path.name for path in (tmp_path / "cache").glob("?" * 64)} == {A, C}


def test_a_file_that_arrives_changed_is_not_kept(use, tmp_path):
    with pytest.raises(LabError, match="arrived changed"):
        use("0" * 64)
    assert [path for path in (tmp_path / "cache").iterdir() if path.suffix != ".lock"] == []


def test_a_fault_of_the_agents_disk_is_not_put_down_to_the_device(tmp_path):
    (tmp_path / "cache").write_text("a file where the folder belongs")
    with pytest.raises(OSError) as fault:
        FileCache(tmp_path / "cache", 1, lambda *_: []).link(A, tmp_path / A, Deadline(10))
    assert (
        lab_fault("R58M", fault.value)
        == f"The machine that runs jobs for R58M failed: File exists ({tmp_path}/cache)."
    )
