import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmark.core.protocol.client_messages import Hashes
from lab_agent.service.server_api import Connection, Unreachable


def test_a_plain_server_is_not_said_to_have_a_bad_certificate():
    def answer():
        with server.accept()[0] as client:
            client.recv(2**16)
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as thread:
        server.settimeout(30)
        thread.submit(answer)
        with pytest.raises(Unreachable, match="does not answer in HTTPS"):
            Connection(f"https://127.0.0.1:{server.getsockname()[1]}", lambda: None).get(
                "/", Hashes
            )
