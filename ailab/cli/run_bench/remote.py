"""What run_bench asks of a server."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from requests.utils import get_netrc_auth

from ailab.cli.display.output import say, show
from ailab.cli.display.status import StatusDisplay
from ailab.cli.display.submission import describe_reuse
from ailab.cli.run_bench.schema import Flags
from ailab.cli.run_bench.screen import StatusLines
from ailab.client.credentials import DEFAULT_SERVER
from ailab.client.remote import Client
from ailab.planning.plans import Work
from benchmark.core.errors import UserError
from benchmark.core.protocol.addresses import ACTIONS_PATH, STORE_RESULT_PATH
from benchmark.core.protocol.client_messages import RunReport
from benchmark.core.results.batch import Revision
from benchmark.faipep.info import queue_named


def client_for(flags: Flags, role: str = "user") -> Client:
    """There is one server: --server_addr's, or for a run here, --remote_reporter's."""
    reporter = _reporter_address(flags)
    server = reporter
    if flags.server_addr and (flags.remote or flags.lab or asks_something(flags)):
        server = flags.server_addr
    server = (server or os.environ.get("AILAB_SERVER") or DEFAULT_SERVER).rstrip("/")
    if flags.lab and reporter and urlsplit(reporter).netloc != urlsplit(server).netloc:
        say(
            "Note: --remote_reporter is not used: results go to the server that the jobs come from."
        )
    token = flags.remote_access_token or os.environ.get("AILAB_TOKEN") or _netrc_password(server)
    return Client(server, token, role=role)


def _reporter_address(flags: Flags) -> str:
    """The server in --remote_reporter's URL|CATEGORY."""
    url = (flags.remote_reporter or "").partition("|")[0]
    address = url.partition(STORE_RESULT_PATH)[0]
    if address and "://" not in address:
        return f"https://{address}"
    return address


def _netrc_password(server: str) -> str:
    _, password = get_netrc_auth(server) or ("", "")
    return password


def asks_something(flags: Flags) -> bool:
    about_jobs = flags.kill or flags.fetch_status or flags.fetch_result
    about_devices = flags.list_devices or flags.list_job_queues or bool(flags.query_num_devices)
    return about_jobs or about_devices


def answer(flags: Flags) -> None:
    client = client_for(flags)
    if flags.list_job_queues:
        devices = _ask(client, "list_devices", job_queue="*")
        queues = {str(device["job_queue"]) for device in devices}
        show("\n".join(sorted(queues)))
    elif flags.list_devices:
        for device in _ask(client, "list_devices", job_queue=flags.job_queue):
            show(f"{device['status']}\t{device['device']}\t{device['hash']}")
    elif flags.query_num_devices:
        show(str(_count_online(client, flags.job_queue, flags.query_num_devices)))
    elif not flags.user_identifier:
        raise UserError(
            "--kill, --fetch_status and --fetch_result need the --user_identifier of a submission."
        )
    elif flags.kill:
        for job in client.cancel(flags.user_identifier):
            # With no start, it is not first shown as RUNNING.
            StatusLines().job(job.model_copy(update={"started_at": None}))
    else:
        submission = client.submission(flags.user_identifier)
        jobs = _ask(client, "status", identifier=submission.user_identifier)
        if not flags.fetch_status:
            ids = ",".join(str(job["id"]) for job in jobs)
            jobs = _ask(client, "get", ids=ids)
        show(json.dumps(jobs))


def _ask(client: Client, action: str, **fields: object) -> list[dict[str, object]]:
    """By FAI-PEP's own actions, so that what is printed has the shape that its scripts expect."""
    form = urlencode({"action": action, **fields}).encode()
    document = client.connection.send(ACTIONS_PATH, form).json()
    return list(document.get("values", ()))


def _count_online(client: Client, queue: str, kind: str) -> int:
    online = 0
    for device in _ask(client, "list_devices", job_queue=queue):
        if device["device"] == kind and device["status"] in ("AVAILABLE", "OCCUPIED"):
            online += 1
    return online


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
    if flags.debug or flags.log_output_dir:
        for job in report.jobs:
            _keep_log(client, job.id, flags.log_output_dir)
    # It has been printed already.
    return report.model_copy(update={"result_url": None})


def _keep_log(client: Client, job: int, folder: Path | None) -> None:
    log = "".join(client.logs(job))
    if not folder:
        show(log)
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"job-{job}.txt").write_text(log, encoding="utf-8")
