"""Runs a spec or a bare model through the local executor, and looks into what it left."""

import json
from dataclasses import dataclass
from pathlib import Path

from ailab.client.local import run_local
from ailab.planning.plans import plan
from benchmark.core.results.batch import Batch
from tests.rig.paths import ROOT

STANDINS = ROOT / "tests/rig/standins"


@dataclass
class Run:
    error: str | None
    folder: Path

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    @property
    def batches(self):
        return [
            Batch.model_validate_json(path.read_bytes())
            for path in sorted(self.folder.glob("batch-*.json"))
        ]

    @property
    def batch(self):
        (batch,) = self.batches
        return batch

    @property
    def net(self):
        return {result.metric: result for result in self.batch.results if result.scope == "net"}

    @property
    def operators(self):
        return [result for result in self.batch.results if result.scope == "operator"]

    @property
    def given(self):
        """The flags and environment of each start of a stand-in."""
        return [
            json.loads(line[7:]) for line in self.log.splitlines() if line.startswith("Given: ")
        ]

    def artifact(self, name):
        (path,) = self.folder.glob(f"artifacts/**/{name}")
        return path


def write_spec(folder, model, **test):
    (folder / "spec.json").write_text(
        json.dumps({"model": {"name": "m", **model}, "tests": [test]})
    )
    return folder / "spec.json"


def standin(folder, name):
    (folder / name).symlink_to(STANDINS / "benchmark_tools")
    return folder / name


def run(folder, target, program=None, *, status="DONE", platform="host", config=None, **settings):
    out = folder / f"out-{len(list(folder.glob('out-*')))}"
    work = plan(
        target, program=program, settings={key: str(value) for key, value in settings.items()}
    )
    (job,) = run_local(work, platform=platform, config=config, out=out, user_identifier="run").jobs
    assert job.status == status, job.error
    return Run(job.error, out / "run-1")
