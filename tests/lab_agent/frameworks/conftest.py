import pytest

from tests.rig.rack import open_rack


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """With a space and a quote, which every command must bear."""
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "the lab's home"))


@pytest.fixture
def rack(tmp_path_factory):
    with open_rack(tmp_path_factory.mktemp("rack")) as opened:
        yield opened
