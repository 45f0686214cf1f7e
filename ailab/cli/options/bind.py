"""The address at which a server listens."""

import socket

import click

from benchmark.core.errors import UserError


def _parse_address(ctx: click.Context, param: click.Parameter, address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter(
            f'write "{address}" as HOST:PORT, such as 127.0.0.1:8000 or 0.0.0.0:8000.'
        )
    return host.strip("[]"), int(port)


bind_option = click.option(
    "--bind",
    default="127.0.0.1:8000",
    metavar="HOST:PORT",
    callback=_parse_address,
    help="Where the server listens. Default: 127.0.0.1:8000.",
)


def reserve(host: str, port: int) -> socket.socket:
    """A socket that is bound but not yet listening.

    An agent that starts with the server must not get through before its token is written.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    reserved = socket.socket(family)
    try:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind((host, port))
    except OSError as error:
        reserved.close()
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --bind."
        ) from None
    return reserved


def host_and_port(host: str, port: int) -> str:
    """As --bind and URLs write them, with an IPv6 address in brackets."""
    if ":" in host:
        return f"[{host}]:{port}"
    return f"{host}:{port}"


def local_url(listener: socket.socket) -> str:
    """Where this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{host_and_port(host, port)}"
