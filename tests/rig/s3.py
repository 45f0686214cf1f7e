"""A real S3 server on loopback: SeaweedFS, as fetch-seaweedfs.sh installs it."""

import json
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from tests.rig.lab import wait_for
from tests.rig.needs import need
from tests.rig.paths import ROOT

WEED = ROOT / ".rig/seaweedfs/bin/weed"
KEY, SECRET = "test", "testtest"
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


class S3:
    """Use it in a `with`.

    For 15 s after a start it may hold an upload up, while it waits for other volume servers.
    """

    def __init__(self):
        need(
            WEED.exists() and find_spec("storages"),
            "Run tests/rig/fetch-seaweedfs.sh, and install the s3 extra",
        )
        with ExitStack() as held:
            listeners = {
                name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in _PORTS
            }
            self._ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.process = None

    def __enter__(self):
        import boto3
        from botocore.config import Config

        self.folder = Path(tempfile.mkdtemp(prefix="ailab-s3-"))
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        identity = {
            "name": "test",
            "credentials": credentials,
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        config = Config(retries={"total_max_attempts": 1}, proxies={})
        self.client = boto3.Session(KEY, SECRET, region_name="us-east-1").client(
            "s3", endpoint_url=self.endpoint, config=config
        )
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def storage(self):
        """The environment for a lab that keeps its files in a new, empty prefix of the bucket."""
        url = (
            f"s3://{KEY}:{SECRET}@lab/{uuid.uuid4().hex}?endpoint={self.endpoint}&region=us-east-1"
        )
        return {
            "AILAB_STORAGE_URL": url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }

    def keys(self, storage):
        """The names of the objects in what `storage()` gave."""
        prefix = storage["AILAB_STORAGE_URL"].partition("?")[0].rpartition("/")[2] + "/"
        listed = self.client.list_objects_v2(Bucket="lab", Prefix=prefix).get("Contents", [])
        return [entry["Key"].removeprefix(prefix) for entry in listed]

    def start(self):
        options = self._ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self.folder / "s3.sock",
            "filer.localSocket": self.folder / "filer.sock",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 32,
        }
        command = [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        wait_for(self._stores, what="SeaweedFS")

    def stop(self):
        self.process.kill()
        self.process.wait()
        # It has no option for the place of these.
        for port in self._ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def _stores(self):
        from botocore.exceptions import BotoCoreError, ClientError

        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="lab")
            return self.client.put_object(Bucket="lab", Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
