import json
import sys
from types import SimpleNamespace

import pytest

from ailab.cli import cli, run_command
from tests.rig.rack import rack  # noqa: F401


@pytest.fixture
def ailab(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["ailab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            run_command(cli)
        out, err = capsys.readouterr()
        assert ended.value.code == status, out[-3000:] + err
        return SimpleNamespace(
            out=out, err=err, json=json.loads(out) if "--json" in arguments else None
        )

    return run


@pytest.fixture
def on_server(lab, monkeypatch):
    monkeypatch.setenv("AILAB_SERVER", lab.url)
    monkeypatch.setenv("AILAB_TOKEN", lab.token())
    return lab
