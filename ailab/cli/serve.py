"""`ailab serve`."""

import os
import signal
from collections.abc import Callable
from typing import Any

import click
import gunicorn.http.message
from gunicorn.app.base import BaseApplication

from ailab.cli import loading
from ailab.cli.display.output import say
from ailab.cli.options.bind import bind_option, local_url, reserve
from ailab.cli.options.values import Count
from ailab.home import home
from benchmark.core import limits
from benchmark.core.protocol.addresses import is_loopback

# The method and the protocol's name go with the address.
_REQUEST_LINE_BYTES = limits.ADDRESS_BYTES + 100


@click.command()
@bind_option
@click.option("--workers", default=2, type=Count(1, 256), help="Server processes. Default: 2.")
@click.option(
    "--threads",
    default=128,
    type=Count(2, 4096),
    help="Threads in each process. Each waiting agent or client holds one. Default: 128.",
)
def serve(bind: tuple[str, int], workers: int, threads: int) -> None:
    """Bring the database up to date, then serve the pages and the API."""
    host, port = bind
    listener = reserve(host, port)
    os.environ["AILAB_BOUND_TO_LOOPBACK"] = str(is_loopback(host))
    os.environ["AILAB_THREADS"] = str(threads)
    # The collector never touches what is loaded here, so the workers go on sharing its memory:
    # 141 MB for a server with two, against 184 MB.
    with loading():
        from ailab.server.preparation import open_database, prepare_to_fork

        open_database()
        prepare_to_fork()
    url = os.environ.get("AILAB_PUBLIC_URL") or local_url(listener)
    say(f"Serving {url} from {home()}")
    # gunicorn's own setting stops at 8,190 bytes, short of having no limit at all.
    gunicorn.http.message.MAX_REQUEST_LINE = _REQUEST_LINE_BYTES
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "gthread",
        "threads": threads,
        "worker_connections": max(1000, 4 * threads),
        "keepalive": 75,
        "graceful_timeout": 10,
        "timeout": 120,
        "limit_request_line": _REQUEST_LINE_BYTES,
        "loglevel": "warning",
        "control_socket_disable": True,
        "post_worker_init": _end_waits_on_stop,
    }
    _Gunicorn(options).run()


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Callable[..., object]:
        # This needs Django to be set up.
        from ailab.wsgi import application

        return application


def _end_waits_on_stop(worker: Any) -> None:
    """Else a stopping worker would sit out every long poll."""
    # This needs Django to be set up.
    from benchmark.db import wakeups

    def stop(number: int, frame: object) -> None:
        wakeups.release_all()
        worker.handle_exit(number, frame)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, stop)
