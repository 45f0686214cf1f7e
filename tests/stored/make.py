"""Stores a small lab as today's code does.

Run `python -m tests.stored.make v2` when a release changes a format.
A stored lab is never made again or edited, since it stands for what that release's users have.
"""

import hashlib
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from ailab import examples
from tests.rig.lab import SAMPLE, Lab, wait_for, write_spec
from tests.rig.paths import LOGS
from tests.stored.reading import AGENT_TOKEN, PASSWORD, TOKEN, answers, unpack


def fill(lab):
    lab.ailab("user", "create", "keeper", "--admin", input=f"{PASSWORD}\n")
    agent = lab.start_host("rack-1")
    (lab.folder / "bench").write_text(f"#!/bin/sh\necho größe > trace.txt\n{SAMPLE}\n")
    sweep = {"matrix": {"batch": [1, 4]}, "budget": {"latency": {"p50": "1 us"}}, "launches": 2}
    sweep["output_files"] = {"trace": {"filename": "trace.txt", "location": "{TGTDIR}/trace.txt"}}
    spec = write_spec(lab.folder, "sh {program} {batch}", name="sweep", **sweep)
    lab.ailab(
        "run",
        spec,
        "--program",
        "bench",
        "--id",
        "sweep",
        "--commit",
        "a" * 40,
        "--branch",
        "main",
        status=1,
    )
    lab.ailab("run", write_spec(lab.folder, "exit 7", name="broken"), "--id", "broken", status=2)
    lab.ailab(
        "run",
        Path(examples.__file__).with_name("classifier.onnx"),
        "--set",
        "iter=3",
        "--id",
        "model",
    )
    plain = write_spec(lab.folder, "sh {program}", name="plain")
    (lab.folder / "other").write_text(f"#!/bin/sh\n{SAMPLE}\n")
    lab.ailab("compare", plain, "--control", "bench", "--treatment", "other", "--id", "compared")
    lab.ailab("import", LOGS / "tflite.log", "--device", "Pixel-8-14-34")
    lab.ailab(
        "run",
        plain,
        "--program",
        "bench",
        "--local",
        "--out",
        "local-run",
        "--config",
        "rack-1.toml",
    )
    tidy(lab, plain)
    lab.kill(agent)
    lab.ailab("run", plain, "--program", "bench", "--id", "waits", "--devices", "box", "--no-wait")


def tidy(lab, spec):
    run = ["run", spec, "--program", "bench", "--id"]
    lab.ailab(*run, "nightly", "--label", "driver=535", "--note", "größere Lüfter")
    lab.ailab("label", "nightly", "--label", "rack=1")
    second = lab.ailab("token", "create", "second", "--expires", "9000d").stdout.strip()
    lab.ailab(*run, "nightly", AILAB_TOKEN=second)
    lab.ailab(*run, "hidden")
    lab.ailab("hide", "hidden")
    lab.ailab(*run, "deleted")
    lab.ailab("delete", "deleted", "--yes")


def dump(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for role, token in (("user", TOKEN), ("agent", AGENT_TOKEN)):
            digest = hashlib.sha256(token.encode()).hexdigest()
            connection.execute(
                "UPDATE benchmark_token SET digest = ? WHERE role = ? AND name <> 'second'",
                [digest, role],
            )
        connection.execute("DELETE FROM benchmark_signingkey")
        return "\n".join(connection.iterdump())


def write_neutrally(path, text, folder):
    """Commands and logs name the folders of the machine that ran them."""
    text = text.replace(str(folder), "/srv/lab").replace(sys.executable, "python3")
    path.write_text(text.replace(sys.prefix, "/opt/ailab"))


def store_interrupted(stored):
    """A lab whose server stopped during a job, so that all it measured is in the agent's spool."""
    with tempfile.TemporaryDirectory() as folder, Lab(folder, LOGNAME="ci") as lab:
        lab.start_server()
        agent = lab.start_host("rack-1")
        wait_for_gate = f"until test -e {folder}/gate; do sleep 0.05; done"
        command = f"{wait_for_gate}; echo größe | tee trace.txt; {SAMPLE}"
        trace = {"trace": {"filename": "trace.txt", "location": "{TGTDIR}/trace.txt"}}
        lab.ailab(
            "run",
            write_spec(folder, command, output_files=trace),
            "--id",
            "interrupted",
            "--no-wait",
        )
        wait_for(lambda: lab.client.jobs(status="RUNNING"))
        lab.kill(lab.server)
        (lab.folder / "gate").touch()
        (outcome,) = wait_for(lambda: list(lab.home.glob("spool/*/*/*.outcome")))
        lab.kill(agent)
        spool = stored / "spool" / outcome.parent.name
        spool.mkdir(parents=True)
        for entry in outcome.parent.iterdir():
            write_neutrally(spool / entry.name, entry.read_text(), folder)
        write_neutrally(stored / "ailab.sql", dump(lab.home / "ailab.sqlite3"), folder)


def main():
    stored = Path(__file__).with_name(sys.argv[1])
    stored.mkdir()
    with tempfile.TemporaryDirectory() as folder, Lab(folder, LOGNAME="ci") as lab:
        lab.start_server()
        fill(lab)
        (stored / "answers.json").write_text(json.dumps(answers(lab), ensure_ascii=False))
        lab.kill(lab.server)
        (stored / "ailab.sql").write_text(dump(lab.home / "ailab.sqlite3"))
        shutil.copytree(lab.folder / "local-run", stored / "local-run")
        for path in filter(Path.is_file, stored.rglob("*")):
            write_neutrally(path, path.read_text(), folder)
        shutil.copytree(
            lab.home / "files", stored / "files", ignore=shutil.ignore_patterns("drafts", ".*")
        )
        unpack(stored, lab.folder / "again")
        lab.ailab("backup", stored / "backup.zip", AILAB_HOME=str(lab.folder / "again"))
    store_interrupted(stored / "interrupted")


if __name__ == "__main__":
    main()
