"""Files that a spec names by URL, from a real web server."""

import hashlib
import os
import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from tests.rig.lab import write_spec


class Handler(SimpleHTTPRequestHandler):
    """Python's own, which gives Last-Modified, unless the test sets an ETag or a status."""

    def send_head(self):
        self.server.asked += 1
        if self.server.status:
            return self.send_error(self.server.status)
        if self.server.etag and self.headers["If-None-Match"] == self.server.etag:
            return self.send_error(304)
        return super().send_head()

    def send_header(self, name, value):
        if name == "Last-Modified" and self.server.etag:
            name, value = "ETag", self.server.etag
        super().send_header(name, value)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.asked, server.status, server.etag = 0, None, None
        server.file = tmp_path / "latest.bin"
        server.url = f"http://127.0.0.1:{server.server_port}/latest.bin"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def publish(web, content, time=None):
    web.file.write_text(content)
    if time:
        os.utime(web.file, (time, time))


def fetch(web, **sums):
    """The copy that a run of two cells would use, and the notes."""
    files = {"x": {"location": web.url, **sums}}
    work = plan(write_spec(web.file.parent, "true", "true", input_files=files))
    (copy,) = work.paths.values()
    return copy, work.notes


@pytest.mark.parametrize("times", [(10**9, 10**9 + 60), (10**9, 10**9 - 60), (None, None)])
def test_a_file_that_changed_is_fetched_again_whatever_its_time(web, times):
    for content, time in zip(("old", "new"), times, strict=True):
        publish(web, content, time)
        copy, notes = fetch(web)
        assert (copy.read_text(), notes) == (content, [])
    assert web.asked == 2


@pytest.mark.parametrize("etag", [None, '"1"'])
def test_a_file_that_has_not_changed_is_kept(web, etag):
    web.etag = etag
    publish(web, "old", 10**9)
    first = fetch(web)[0].stat()
    assert fetch(web)[0].stat().st_ino == first.st_ino
    web.etag = '"2"'
    publish(web, "new", 10**9)
    assert fetch(web)[0].read_text() == "new"


def test_the_copy_stands_in_only_for_a_source_that_cannot_be_reached(web):
    publish(web, "old")
    copy, _ = fetch(web)
    os.utime(copy, (0, datetime(2024, 3, 5, 12).timestamp()))
    note = (
        f"{web.url} cannot be reached, so the copy of 2024-03-05 12:00 is used. "
        "It may be out of date."
    )
    web.status = 404
    with pytest.raises(UserError, match="answers 404"):
        fetch(web)
    web.status = 503
    assert fetch(web) == (copy, [note])
    web.shutdown()
    web.server_close()
    assert fetch(web) == (copy, [note])
    copy.unlink()
    with pytest.raises(UserError, match="cannot be downloaded"):
        fetch(web)


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_a_checksum_vouches_for_the_copy(web, algorithm):
    publish(web, "old")
    sums = {algorithm: hashlib.new(algorithm, b"old").hexdigest()}
    assert fetch(web, **sums) == fetch(web, **sums)
    assert web.asked == 1
