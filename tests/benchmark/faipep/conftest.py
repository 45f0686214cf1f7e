import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.benchmark.faipep.tools import Pep


@pytest.fixture
def pep(db, client):
    return Pep(client)


class _Handler(SimpleHTTPRequestHandler):
    def log_request(self, *arguments):
        self.server.seen.append((self.path, self.headers.get("Authorization")))

    def log_error(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path):
    """Someone else's web server, on loopback. `seen` has each request's path and credentials."""
    folder = tmp_path / "web"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.folder, server.url, server.seen = (
            folder,
            f"http://127.0.0.1:{server.server_port}",
            [],
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Homes of the test's own, for ailab and for the user, and a working folder."""
    for name in ("AILAB_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
        (tmp_path / name.lower()).mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"
