"""A real nginx on loopback that runs docs/deploy/nginx.conf.

Only its addresses and its certificate are changed.
"""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from tests.rig.lab import free_port, wait_for
from tests.rig.needs import need
from tests.rig.paths import ROOT

DOCUMENTED = ROOT / "docs/deploy/nginx.conf"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


class Nginx:
    """Use it in a `with`.

    `url` is the nodes' AILAB_PUBLIC_URL, and `client_env` sends an agent or a command there.
    """

    def __init__(self, folder, node_ports):
        need(NGINX and shutil.which("openssl"), "nginx and openssl are not both installed")
        self.folder = Path(folder)
        self.port, self.plain_port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = str(self.folder / "fullchain.pem")
        self.client_env = {"AILAB_SERVER": self.url, "REQUESTS_CA_BUNDLE": self.certificate}
        self._node_ports = node_ports

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            "-subj /CN=lab"
        )
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        (self.folder / "nginx.conf").write_text(self._configuration())
        self.process = subprocess.Popen(
            [NGINX, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]
        )
        wait_for(self._listens, what="nginx")
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait()

    def requests(self):
        """Each request so far, as (the ports of the nodes tried, the status, the path)."""
        lines = (line.split("|") for line in (self.folder / "access.log").read_text().splitlines())
        return [
            (list(map(int, re.findall(r":(\d+)", nodes))), int(status), path)
            for nodes, status, path in lines
        ]

    def _configuration(self):
        site = DOCUMENTED.read_text()
        nodes = re.findall(r" *server 10\.0\.0\.\d+:8000.*\n", site)
        changes = {
            "".join(nodes): "".join(
                re.sub(r"10\S+:8000", f"127.0.0.1:{port}", nodes[0]) for port in self._node_ports
            ),
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "https://lab.example.com": self.url,
            "/etc/ssl/ailab": str(self.folder),
        }
        for documented, here in changes.items():
            assert documented in site, documented
            site = site.replace(documented, here)
        temporary = (
            f"{kind}_temp_path {kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        user = "user root;" if os.geteuid() == 0 else ""
        return f"""
            daemon off; pid nginx.pid; error_log error.log warn; {user}
            events {{ worker_connections 4096; }}
            http {{
                log_format nodes '$upstream_addr|$status|$uri'; access_log access.log nodes;
                {" ".join(temporary)}
                {site}
            }}
        """

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
