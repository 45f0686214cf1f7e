"""What run_bench asks of a server."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from requests.utils import get_netrc_auth

from ailab.cli.display.output import say, show
from ailab.cli.display.status import StatusDisplay
from ailab.cli.options.destination import describe_reuse
from ailab.cli.run_bench.flags import Flags
from ailab.cli.run_bench.screen import StatusLines
from ailab.client.credentials import DEFAULT_SERVER
from ailab.client.remote import Client
from ailab.planning.plans import Work
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import RunReport
from benchmark.core.results.batch import Revision
from benchmark.faipep.info import queue_named


def client_for(flags: Flags, role: str = "user") -> Client:
    """There is one server. Jobs come from --server_addr; only a run here goes by --remote_reporter first."""
    reporter = (
        (flags.remote_reporter or "").partition("|")[0].partition("/benchmark/store-result")[0]
    )
    if reporter and "://" not in reporter:
        reporter = f"https://{reporter}"
    on_server = flags.remote or flags.lab or asks_something(flags)
    chosen = (flags.server_addr or reporter) if on_server else reporter
    server = (chosen or os.environ.get("AILAB_SERVER") or DEFAULT_SERVER).rstrip("/")
    if flags.lab and reporter and urlsplit(reporter).netloc != urlsplit(server).netloc:
        say(
            "Note: --remote_reporter is not used: results go to the server that the jobs come from."
        )
    token = (
        flags.remote_access_token
        or os.environ.get("AILAB_TOKEN")
        or (get_netrc_auth(server) or ("", ""))[1]
    )
    return Client(server, token, role=role)


def asks_something(flags: Flags) -> bool:
    about_jobs = flags.kill or flags.fetch_status or flags.fetch_result
    return (
        about_jobs or flags.list_devices or flags.list_job_queues or bool(flags.query_num_devices)
    )


def answer(flags: Flags) -> None:
    """By FAI-PEP's own actions, so that what is printed has the shape that its scripts expect."""
    client = client_for(flags)

    def ask(action: str, **fields: object) -> list[dict[str, object]]:
        form = urlencode({"action": action, **fields}).encode()
        return list(client.connection.send("/benchmark/", form).json().get("values", ()))

    if flags.list_job_queues:
        show(
            "\n".join(
                sorted({str(device["job_queue"]) for device in ask("list_devices", job_queue="*")})
            )
        )
    elif flags.list_devices:
        for device in ask("list_devices", job_queue=flags.job_queue):
            show(f"{device['status']}\t{device['device']}\t{device['hash']}")
    elif flags.query_num_devices:
        online = [
            d
            for d in ask("list_devices", job_queue=flags.job_queue)
            if d["status"] in ("AVAILABLE", "OCCUPIED")
        ]
        show(str(sum(device["device"] == flags.query_num_devices for device in online)))
    elif not flags.user_identifier:
        raise UserError(
            "--kill, --fetch_status and --fetch_result need the --user_identifier of a submission."
        )
    elif flags.kill:
        for job in client.cancel(flags.user_identifier):
            StatusLines().job(job.model_copy(update={"started_at": None}))
    else:
        jobs = ask("status", identifier=client.submission(flags.user_identifier).user_identifier)
        show(
            json.dumps(
                jobs
                if flags.fetch_status
                else ask("get", ids=",".join(str(job["id"]) for job in jobs))
            )
        )


def submit(flags: Flags, work: Work, identifier: str, revision: Revision) -> RunReport | None:
    """The report, unless the flags say not to wait for it."""
    client = client_for(flags)
    with StatusDisplay() as display:
        submission = client.submit(
            work,
            devices=flags.hashes or flags.devices,
            user_identifier=identifier,
            revision=revision,
            queue=queue_named(flags.job_queue),
            on_upload=display.upload,
            on_trouble=say,
        )
    if reuse := describe_reuse(submission, "give another --user_identifier"):
        say(reuse)
    show(f"Result URL => {submission.result_url}")
    if flags.async_submit:
        return None
    report = client.wait(submission, on_change=StatusLines().job, on_trouble=say)
    for job in report.jobs if flags.debug or flags.log_output_dir else ():
        _keep_log(
            "".join(client.logs(job.id)),
            flags.log_output_dir and flags.log_output_dir / f"job-{job.id}.txt",
        )
    return report.model_copy(update={"result_url": None})


def _keep_log(log: str, path: Path | None) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(log, encoding="utf-8")
    else:
        show(log)
