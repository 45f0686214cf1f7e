"""The server's time for the pages of jobs, devices and comparisons in a large lab, and their sizes.

The lab has a million results, 100,000 queued jobs, a submission of 5,000, a log of 16 MiB and 1,000
devices. Run from the project's root: python -m tests.load.bench_lab_pages [--cpu]
"""

import argparse
import os
import statistics
import tempfile
import time

from tests.load.figures import report

ROUNDS = 5


def fill(client):
    """Gives the pages to ask for, by name."""
    from benchmark import models
    from benchmark.core import limits
    from tests.load.seeding import seed
    from tests.rig.api import Api, device, plan

    seeded = seed(1_000_000, operators=199)
    api = Api(client)
    api.report(device())
    logged, attempt = api.new_job(), api.take()
    line = "I0101 12:00:00 benchmark.cc:120] Running one more iteration ...\n"
    chunks = range(limits.LOG_BYTES // (len(line) * 1000))
    api.update(attempt, logs=[{"sequence": n, "text": line * 1000} for n in chunks])
    api.report(device(), *[device(f"phone{n}", f"kind{n % 10}") for n in range(999)])
    api.submit(*[plan(f"model{n}") for n in range(500)], devices=["kind*"], user_identifier="large")
    large = list(models.Job.objects.filter(submission__user_identifier="large"))
    for copy in range(19):
        submission = models.Submission.objects.create(user_identifier=f"copy{copy}", user="user")
        for job in large:
            job.pk, job.submission, job.turn = None, submission, job.turn + 500
        models.Job.objects.bulk_create(large)
    result = models.Result.objects.filter(scope="net").latest("pk")
    return {
        "a submission of 5,000 jobs": "submission?user_identifier=large",
        "a submission's results": f"submission?user_identifier={seeded.user_identifier}",
        "a job with a log of 16 MiB": f"jobs/{logged}",
        "the last job in the queue": f"jobs/{models.Job.objects.latest('pk').pk}",
        "the queue": "queue",
        "the queue's last page": "queue?page=2000",
        "the devices": "devices",
        "a result": f"results/{result.pk}",
        "its 199 operators": f"results/{result.pk}/graph",
        "recent comparisons": "compare",
        "two runs": (
            f"compare?control={seeded.user_identifier}&treatment={result.batch.user_identifier}"
        ),
        "two devices": "compare?control_device=rpi5&treatment_device=Pixel-8-14-34",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cpu", action="store_true", help="Report processor time, on a busy machine"
    )
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "ailab.settings",
            "AILAB_HOME": home,
            "AILAB_LEASE_SECONDS": "3600",
        }
        os.environ |= {"DATABASE_URL": "", "AILAB_STORAGE_URL": "", "AILAB_PUBLIC_URL": ""}
        import django
        from django.core.management import call_command
        from django.test import Client

        django.setup()
        call_command("migrate", verbosity=0)
        client = Client(headers={"Host": "127.0.0.1"})
        for name, path in fill(client).items():
            taken = []
            for _ in range(1 + ROUNDS):
                start = clock()
                response = client.get(f"/benchmark/{path}")
                taken.append(clock() - start)
                assert response.status_code == 200, response.text
            report(
                f"{name} ({len(response.content) / 1000:.0f} kB)",
                statistics.median(taken[1:]) * 1000,
                "ms",
            )


if __name__ == "__main__":
    main()
