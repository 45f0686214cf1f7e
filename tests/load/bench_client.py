"""The whole `ailab` process's time for an empty job, and the memory that a 2 GB model costs."""

import json
import os
import tempfile
from pathlib import Path

import psutil

from tests.load.figures import median_seconds, peak_megabytes, report
from tests.rig.lab import SAMPLE, Lab, write_spec


def main():
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        lab.start_server()
        agent = lab.start_agent()
        one = write_spec(folder)
        twenty = Path(folder, "suite.json")
        twenty.write_text(
            json.dumps({"benchmarks": [write_spec(folder, name=f"m{n}").name for n in range(20)]})
        )
        report("ailab --help", median_seconds(lambda: lab.ailab("--help"), 15), "s", 0.2)
        report("One empty job", median_seconds(lambda: lab.ailab("run", one), 15), "s", 0.6)
        report("Twenty empty jobs", median_seconds(lambda: lab.ailab("run", twenty), 5), "s", 2.5)

        with Path(folder, "large.bin").open("wb") as model:
            block = os.urandom(10**6)
            model.writelines(block for _ in range(2000))
        whole = f"test $(wc -c < {{files.model}}) = 2000000000 && {SAMPLE}"
        client = lab.start(
            "client", "run", write_spec(folder, whole, model={"files": {"model": "large.bin"}})
        )
        _, status, usage = os.wait4(client.pid, 0)
        client.returncode = os.waitstatus_to_exitcode(status)
        assert client.returncode == 0, lab.log("client")
        workers = psutil.Process(lab.server.pid).children()
        # The kernel counts this script's own size towards its child's peak, so the client's figure
        # is an upper bound.
        report("2 GB model, client's peak memory", usage.ru_maxrss * 1024 / 1e6, "MB", 200)
        report(
            "2 GB model, largest server worker's",
            max(peak_megabytes(worker.pid) for worker in workers),
            "MB",
            200,
        )
        report("2 GB model, agent's", peak_megabytes(agent.pid), "MB", 200)


if __name__ == "__main__":
    main()
