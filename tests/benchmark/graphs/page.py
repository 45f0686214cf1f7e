"""The graph's include on a bare page, served on loopback under a strict content security policy."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from django.template import Context, Engine, Library

from tests.rig.browser import open_chromium
from tests.rig.paths import ROOT

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "require-trusted-types-for 'script'"
)
PAGE = """<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,"><link rel="stylesheet" href="site.css">
{% include "results/_graph.html" %}"""
SITE = """
:root {
  color-scheme: light dark; --bg: #fff; --surface: #f6f7f9; --text: #1c2026; --muted: #626b77;
  --line: #dde1e6; --accent: #2a5fd0; --good: #1a7f45; --bad: #c4302b
}
@media (prefers-color-scheme: dark) {
  :root {
    --bg: #14171b; --surface: #1d2127; --text: #e4e7eb; --muted: #98a1ad;
    --line: #323842; --accent: #7aa5ff; --good: #55c486; --bad: #ff8078
  }
}
body {
  margin: 16px; background: var(--bg); color: var(--text); font: 14px/1.4 system-ui, sans-serif
}
"""

# Stands in for Django's `static` tag, which alone would need the site's settings.
register = Library()
register.simple_tag(lambda name: f"/static/{name}", name="static")


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


def render(drawing):
    engine = Engine(dirs=[ROOT / "templates"], libraries={"static": "tests.benchmark.graphs.page"})
    return engine.from_string(PAGE).render(
        Context({"drawing": drawing}, use_l10n=False, use_tz=False)
    )


@contextmanager
def browser_and_site(folder):
    """Chromium, and a function that puts a drawing on a page and gives its address."""
    (folder / "static").symlink_to(ROOT / "static")
    (folder / "site.css").write_text(SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        def publish(drawing):
            (folder / "index.html").write_text(render(drawing), encoding="utf-8")
            return f"http://127.0.0.1:{server.server_port}/"

        try:
            with open_chromium() as chromium:
                yield chromium, publish
        finally:
            server.shutdown()
