"""A loopback proxy that spreads connections over the nodes.

It can lose the reply to a request that succeeded.
"""

import itertools
import re
import select
import socket
import threading
from collections import Counter
from contextlib import suppress

_SUCCESS = rb"^HTTP/1.1 20"
# What the request and its reply look like.
REPLIES = {
    "submission": (rb"^POST /api/v1/submissions", _SUCCESS),
    "assignment": (rb"^POST /api/v1/agent/claim", rb'"attempt":'),
    "upload": (rb"^PUT /api/v1/files", _SUCCESS),
    "download": (rb"^GET /api/v1/files", _SUCCESS),
    "batch": (rb"^POST /benchmark/store-result", _SUCCESS),
    "log": (rb'"logs":\[\{', _SUCCESS),
    "outcome": (rb'"outcome":\{', _SUCCESS),
}


class Proxy:
    """The next reply of each kind in `doomed` is lost.

    `errors` counts the 5xx replies by status and request.
    """

    def __init__(self, ports):
        self.doomed = set()
        self.errors = Counter()
        self._ports = ports
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            for port in itertools.cycle(self._ports):
                threading.Thread(
                    target=self._relay, args=[self._listener.accept()[0], port], daemon=True
                ).start()

    def _relay(self, client, port):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as node:
            for end in (client, node):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request, answered = b"", False
            while True:
                source = select.select([client, node], [], [])[0][0]
                if not (data := source.recv(2**16)):
                    return
                if source is client:
                    request, answered = data if answered else request + data, False
                    node.sendall(data)
                elif self._loses(request, data):
                    return
                else:
                    answered = True
                    client.sendall(data)

    def _loses(self, request, reply):
        with self._lock:
            if status := re.match(rb"HTTP/1.1 (5\d\d)", reply):
                self.errors[
                    int(status[1]), re.match(rb"\S* ?[a-z/-]*(1/[a-z/]*)?", request)[0].decode()
                ] += 1
            lost = {
                kind
                for kind in list(self.doomed)
                if all(map(re.search, REPLIES[kind], (request, reply)))
            }
            self.doomed -= lost
        return bool(lost)
