"""The server's time for the pages of jobs, devices and comparisons in a large lab, and their sizes.

The lab has a million results, 100,000 queued jobs, a submission of 5,000, a log of 16 MiB and 1,000
devices. Run from the project's root: python -m tests.load.bench_lab_pages [--keep FOLDER] [--cpu]
"""

import argparse
import json
import os
import tempfile
from datetime import timedelta
from pathlib import Path

from tests.load.figures import report, time_page

ROUNDS = 9
_SUBJECT = ("net_name", "identifier", "params", "metric", "unit")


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
    add_verdicts()
    result = models.Result.objects.filter(scope="net").latest("pk")
    # The seeded tests come round again after 100 batches.
    first = models.Batch.objects.filter(user_identifier=seeded.user_identifier).earliest("pk")
    again = models.Batch.objects.get(pk=first.pk + 100)
    return {
        "the overview, with budgets and alerts": "overview",
        "the alerts": "alerts",
        "a submission of 5,000 jobs": "submission?user_identifier=large",
        "a submission's results": f"submission?user_identifier={seeded.user_identifier}",
        "a job with a log of 16 MiB": f"jobs/{logged}",
        "the last job in the queue": f"jobs/{models.Job.objects.latest('pk').pk}",
        "the queue": "queue",
        "the queue's last page": "queue?page=2000",
        "the devices": "devices",
        "a search among them": "devices?q=kind3",
        "a result": f"results/{result.pk}",
        "its 199 operators": f"results/{result.pk}/graph",
        "recent comparisons": "compare",
        "two runs": f"compare?control={seeded.user_identifier}&treatment={again.user_identifier}",
        "two devices": "compare?control_device=rpi5&treatment_device=Pixel-8-14-34",
    }


def add_verdicts():
    """Give each test's latest result a job with three budgets, and one in five an open alert."""
    from benchmark import models

    submission = models.Submission.objects.create(user_identifier="nightly", user="user")
    latest = models.Result.objects.filter(scope="net").order_by("-pk")[:100]
    for number, result in enumerate(latest):
        series = result.series
        subject = {name: getattr(series, name) for name in _SUBJECT}
        check = subject | {"value": result.p50, "limit": 1e5, "at_most": True}
        check["broken"] = result.p50 > check["limit"]
        budgets = [check | {"statistic": name} for name in ("p50", "p90", "p99")]
        job = submission.jobs.create(
            digest=number,
            name=series.net_name,
            kind=series.device,
            plan={},
            time_limit=1,
            status="DONE",
            outcome={"status": "DONE", "budgets": budgets},
        )
        models.Batch.objects.filter(pk=result.batch_id).update(job=job)
        if number % 5 == 0:
            series.alerts.create(kind="change", cause="code", result=result, branch="main")


def pages_of(home, client):
    """Fills the lab, unless it was kept from an earlier run."""
    from django.utils import timezone

    from benchmark import models

    listed = home / "pages.json"
    if not listed.exists():
        listed.write_text(json.dumps(fill(client)))
    models.Device.objects.update(online_until=timezone.now() + timedelta(hours=1))
    return json.loads(listed.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Keep the database here, for the next run")
    parser.add_argument(
        "--cpu", action="store_true", help="Report processor time, on a busy machine"
    )
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(asked.keep or scratch, "lab_pages")
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "ailab.settings",
            "AILAB_HOME": str(home),
            "AILAB_LEASE_SECONDS": "3600",
        }
        os.environ |= {"DATABASE_URL": "", "AILAB_STORAGE_URL": "", "AILAB_PUBLIC_URL": ""}
        import django
        from django.core.management import call_command
        from django.test import Client

        django.setup()
        call_command("migrate", verbosity=0)
        client = Client(headers={"Host": "127.0.0.1"})
        for name, path in pages_of(home, client).items():
            figures = time_page(client, path, ROUNDS)
            taken = figures["cpu" if asked.cpu else "wall"]
            report(f"{name} ({figures['bytes'] / 1000:.0f} kB)", taken, "ms", 150)


if __name__ == "__main__":
    main()
