import pytest


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model").write_text("weights")
    return tmp_path / "model"
