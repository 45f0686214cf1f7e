"""What the lab adds to a job on a phone, and the memory of an agent that drives 16 phones.

It needs root.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from ailab.planning.plans import plan
from benchmark.core.status import Status
from tests.load.figures import median_seconds, peak_megabytes, report
from tests.rig.lab import SAMPLE, Lab, wait_for, write_spec
from tests.rig.rack import open_rack

PHONES = 16
MODEL_BYTES = 100_000_000


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        open_rack(Path(name)) as rack,
        Lab(Path(name, "lab")) as lab,
    ):
        (lab.folder / "weights.bin").write_bytes(random.Random(0).randbytes(MODEL_BYTES))
        phones = [rack.phone("Rig0")]
        lab.start_server()
        agent = psutil.Process(lab.start_agent("agent", "--platform", "android").pid)
        client = lab.client

        def submit(command):
            spec = write_spec(
                lab.folder, command, model={"files": {"weights": {"location": "weights.bin"}}}
            )
            work = plan(spec)
            return lambda: client.submit(work, devices=["android"])

        def finish(submission):
            jobs = client.wait(submission).jobs
            assert all(job.status == Status.DONE for job in jobs), [job.error for job in jobs]
            return jobs

        # The program is one `echo`, so all of the time is the lab's.
        again, held = submit(SAMPLE), []

        def one_job():
            (job,) = finish(again())
            held.append((job.ended_at - job.started_at).total_seconds())

        report(
            "Submission to results, 100 MB model, warm caches",
            median_seconds(one_job, 20),
            "s",
            0.5,
        )
        report("Of that, the job's time on the phone", statistics.median(held[1:]), "s")
        report("The first run, with the upload left out", held[0], "s")

        phones += [rack.phone(f"Rig{number}") for number in range(1, PHONES)]
        wait_for(lambda: sum(device.status == "idle" for device in client.devices()) == PHONES)
        # No program ends until all run, which shows that the phones are driven at once.
        began = time.perf_counter()
        submission = submit(f"touch /started; until [ -e /go ]; do sleep 0.2; done; {SAMPLE}")()
        wait_for(lambda: all((phone.root / "started").exists() for phone in phones), 300)
        report(f"Pushing the model to {PHONES - 1} more phones", time.perf_counter() - began, "s")
        for phone in phones:
            phone.write("go", "")
        assert len(finish(submission)) == PHONES
        report(
            f"The agent's peak memory with {PHONES} phones", peak_megabytes(agent.pid), "MB", 300
        )
        report("Its CPU use while they are idle", agent.cpu_percent(5), "% of a core")


if __name__ == "__main__":
    main()
