"""`ailab trace`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from ailab.cli.display.output import say
from ailab.cli.options.named_jobs import name_options, named_jobs
from ailab.cli.options.values import Count
from ailab.client.importing.storing import read_local_batches
from ailab.client.remote import Client
from ailab.client.transfers import replacing
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.results.timeline import SYSTEM_TRACE
from benchmark.core.results.trace_events import NO_TIMELINE, Traced, launch_title, trace_file
from benchmark.core.spec.cell import cell_label


@click.command()
@name_options
@click.option("--result", type=Count(1), help="A result's id, in place of ID.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="trace.json",
    help="The file to write. Default: trace.json.",
)
def trace(
    name: str | None, job: int | None, identifier: str | None, result: int | None, out: Path
) -> None:
    """Export the timelines of ID, for https://ui.perfetto.dev.

    ID is a job's number, a submission's identifier, or the --out folder of a local run.
    """
    if name and _is_local_run(Path(name)):
        _write(out, _of_local_run(Path(name)))
        for path in sorted(Path(name).rglob(SYSTEM_TRACE)):
            say(f"A system trace is in {path}.")
        return

    client = Client()
    jobs: list[JobView] = []
    wanted: dict[str, object] = {"result": result}
    if not result:
        jobs, wanted = _find(client, name, job, identifier)
    _write(out, client.connection.stream("/api/v1/trace", wanted))
    _download_system_traces(client, jobs, out)


def _find(
    client: Client, name: str | None, job: int | None, identifier: str | None
) -> tuple[list[JobView], dict[str, object]]:
    """The jobs, and the query for their timelines."""
    try:
        jobs = named_jobs(client, name, job, identifier)
    except UserError:
        # An imported run has results under its identifier, but no job.
        imported = identifier or name
        if job or not any(client.results(user_identifier=imported, limit=1)):
            raise
        return [], {"user_identifier": imported}
    if len(jobs) == 1:
        return jobs, {"job": jobs[0].id}
    return jobs, {"user_identifier": jobs[0].user_identifier}


def _is_local_run(folder: Path) -> bool:
    """A folder that only happens to be named as a submission is none."""
    return any(folder.glob("batch-*.json")) or any(folder.glob("*/batch-*.json"))


def _of_local_run(folder: Path) -> Iterator[bytes]:
    launches = []
    for batch in read_local_batches(folder).values():
        if batch.timeline:
            first = batch.results[0]
            test = cell_label(first.identifier, first.params)
            title = launch_title(test, batch.device, batch.side)
            launches.append(Traced(title, batch.timeline))
    if not launches:
        raise UserError(f"{folder}: {NO_TIMELINE}")
    return (piece.encode() for piece in trace_file(launches))


def _write(out: Path, pieces: Iterable[bytes]) -> None:
    with replacing(out) as file:
        file.writelines(pieces)
    say(f"Wrote {out}. Open it at https://ui.perfetto.dev.")


def _download_system_traces(client: Client, jobs: list[JobView], out: Path) -> None:
    for job in jobs:
        traces = [kept for kept in job.artifacts if kept.name.endswith(f"/{SYSTEM_TRACE}")]
        for number, artifact in enumerate(traces, start=1):
            path = out.with_name(f"{out.stem}-{job.id}-{number}.perfetto-trace")
            client.download(artifact.sha256, path)
            say(f"Wrote {path}, the system trace {artifact.name} of job {job.id}.")
