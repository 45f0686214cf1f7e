"""FAI-PEP's own client and lab, unchanged, from the checkout that AILAB_FAIPEP names.

They delete files in /tmp and signal processes by name, so each runs in process and mount
namespaces of its own, where /tmp is its private folder.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ailab.examples import FOLDER
from tests.rig.namespace import UNSHARE, can_unshare

PRIVATE_TMP = 'mount --bind "$0" /tmp && cd /tmp && exec "$@"'
# What its first run would ask for and save.
SAVED_FLAGS = {
    "--benchmark_table": "benchmark_benchmarkinfo",
    "--cache_config": "/tmp/cache_config.txt",
    "--file_storage": "django",
    "--framework": "pytorch",
    "--model_cache": "/tmp/model_cache",
    "--platform": "host",
    "--remote_access_token": "none",
    "--repo_dir": "/tmp/repo",
    "--result_db": "django",
    "--root_model_dir": "/tmp/models",
    "--timeout": 300,
}


def checkout():
    if "AILAB_FAIPEP" not in os.environ:
        pytest.skip("AILAB_FAIPEP names no checkout of FAI-PEP")
    assert can_unshare(), "FAI-PEP's programs need namespaces of their own, which only root makes."
    return Path(os.environ["AILAB_FAIPEP"])


class Machine:
    """One that has FAI-PEP and a token. Its programs see `folder` as /tmp, and as their home."""

    def __init__(self, folder, server, token):
        self.folder = folder
        self._processes = []
        shutil.copytree(checkout() / "benchmarking", folder / "benchmarking")
        shutil.copytree(checkout() / "specifications", folder / "specifications")
        shutil.copy(FOLDER / "with_netrc.py", folder)
        if token:
            netrc = folder / ".netrc"
            netrc.write_text(f"machine 127.0.0.1 login ailab password {token}\n")
            netrc.chmod(0o600)
        config = folder / ".aibench/git/config.txt"
        config.parent.mkdir(parents=True)
        config.write_text(json.dumps(SAVED_FLAGS | {"--server_addr": server}))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.kill()
            process.wait()

    @property
    def printed(self):
        """By all its programs so far."""
        return (self.folder / "printed.log").read_text(errors="replace")

    def start(self, *arguments):
        python = os.environ.get("AILAB_FAIPEP_PYTHON", "python3")
        command = [python, "-u", "with_netrc.py", "benchmarking/run_bench.py", *map(str, arguments)]
        with (self.folder / "printed.log").open("ab") as log:
            process = subprocess.Popen(
                [*UNSHARE, "sh", "-c", PRIVATE_TMP, self.folder, *command],
                env={"PATH": os.environ["PATH"], "HOME": "/tmp", "USER": "tester"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def run(self, *arguments):
        assert self.start(*arguments).wait(120) == 0, self.printed
