import errno
import hashlib
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import nullcontext
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
import requests
from django.utils import timezone

from ailab.server import environment
from benchmark.exceptions import NotFound
from benchmark.models import StoredFile
from benchmark.storage import StorageUnavailable, files, store, temp_files
from lab_agent.service.server_api import Connection
from tests.rig.lab import free_port
from tests.rig.needs import need

# Such tests run late, when the S3 server is past its slow start.
pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("own_storage")]


@pytest.fixture
def use_storage(settings, monkeypatch):
    def use(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {
            "default": environment.storage(settings.AILAB_HOME)
        }

    return use


@pytest.fixture(params=["folder", "bucket"])
def any_storage(request, use_storage):
    if request.param == "bucket":
        use_storage(request.getfixturevalue("s3").storage())


@pytest.mark.parametrize("content", [b"", b"<script>alert(1)</script>"])
def test_a_file_comes_back_as_an_attachment_and_as_a_local_copy(
    api, any_storage, settings, content
):
    sha256 = api.upload(content)
    answer = api.call("GET", f"files/{sha256}?name=gr%C3%B6%C3%9Fe%0D%0A.html", status=None)
    if answer.status_code == 302:
        answer = requests.get(answer["Location"], timeout=60)
    assert b"".join(answer) == content
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert (
        answer.headers["Content-Disposition"] == "attachment; filename*=utf-8''gr%C3%B6%C3%9Fe.html"
    )
    with files.local_copy(sha256) as path:
        assert path.read_bytes() == content
    assert store().has(StoredFile(sha256).storage_name)
    assert not list(settings.AILAB_HOME.glob("incoming/*"))


def test_a_file_that_storage_has_lost_is_not_found(api, any_storage):
    sha256 = api.upload(b"weights")
    store().remove(StoredFile(sha256).storage_name)
    api.call("GET", f"files/{sha256}", status=404)
    with pytest.raises(NotFound), files.local_copy(sha256):
        pass


@pytest.mark.parametrize("fault", ["testtest@", "@lab/", "endpoint"])
def test_a_bucket_that_cannot_be_used_is_a_503_and_stores_nothing(
    api, s3, use_storage, monkeypatch, fault
):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    env = s3.storage()
    right, wrong = {
        "testtest@": ("testtest@", "wrong@"),
        "@lab/": ("@lab/", "@no_such_bucket/"),
        "endpoint": (s3.endpoint, f"http://127.0.0.1:{free_port()}"),
    }[fault]
    use_storage(env | {"AILAB_STORAGE_URL": env["AILAB_STORAGE_URL"].replace(right, wrong)})
    with pytest.raises(StorageUnavailable, match="The bucket"):
        store().check()
    api.call("PUT", f"files/{hashlib.sha256(b'x').hexdigest()}", b"x", status=503)
    assert not StoredFile.objects.exists()


@pytest.fixture
def s3_extra():
    need(find_spec("storages"), "the extra s3 is not installed")


def test_a_bucket_is_reached_by_https_if_its_certificate_is_trusted(
    s3_extra, use_storage, monkeypatch, tmp_path
):
    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<ListBucketResult/>")

    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    need(shutil.which("openssl"), "openssl is not installed")
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=s3 "
        "-keyout key"
    )
    made = subprocess.check_output(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path
    )
    (certificate := tmp_path / "certificate").write_bytes(made)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, tmp_path / "key")
    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"https://127.0.0.1:{server.server_port}"
        env = {"AILAB_STORAGE_URL": f"s3://key:secret@lab?endpoint={endpoint}"}
        use_storage(env)
        with pytest.raises(StorageUnavailable, match="CERTIFICATE_VERIFY_FAILED"):
            store().check()
        use_storage(env | {"AWS_CA_BUNDLE": str(certificate)})
        store().check()
        server.shutdown()
    assert not {name for name in store().get_default_settings() if name in vars(type(store()))}


@pytest.mark.parametrize(
    ("bucket", "start"),
    [
        ("lab", "https://lab.s3.af-south-1.amazonaws.com/f"),
        ("a.b", "https://s3.af-south-1.amazonaws.com/a.b/f"),
    ],
)
def test_a_link_to_amazon_names_the_buckets_own_region(s3_extra, use_storage, bucket, start):
    use_storage({"AILAB_STORAGE_URL": f"s3://key:secret@{bucket}?region=af-south-1"})
    assert store().url("f").startswith(start)


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-1"])
def test_a_bucket_in_a_region_that_was_not_named_is_refused(
    s3_extra, use_storage, monkeypatch, region
):
    monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
    use_storage({"AILAB_STORAGE_URL": "s3://key:secret@lab/files", "AWS_CONFIG_FILE": os.devnull})
    from botocore.stub import Stubber

    with Stubber(store().connection.meta.client) as amazon:
        answer = {"ResponseMetadata": {"HTTPHeaders": {"x-amz-bucket-region": region}}}
        amazon.add_response(
            "list_objects_v2", answer, {"Bucket": "lab", "Prefix": "files/", "MaxKeys": 1}
        )
        with (
            pytest.raises(StorageUnavailable, match="Put region=eu-west-1 in")
            if region == "eu-west-1"
            else nullcontext()
        ):
            store().check()


def test_a_folder_on_another_file_system_gets_whole_files(api, own_storage, monkeypatch):
    replace = Path.replace

    def within_one_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", within_one_folder)
    sha256 = api.upload(b"weights")
    assert {path.name: path.read_bytes() for path in own_storage.glob("*/*")} == {
        sha256: b"weights"
    }


def test_the_temp_file_of_a_killed_upload_goes_and_that_of_a_slow_one_stays():
    with temp_files.temp_file() as slow:
        killed = slow.with_name("killed")
        killed.touch()
        os.utime(slow, (0, 0))
        with temp_files.temp_file():
            assert slow.exists() and not killed.exists()


def test_half_a_copy_in_the_folder_goes_after_its_day(api, own_storage):
    whole = own_storage / StoredFile(api.upload(b"weights")).storage_name
    half = whole.with_suffix(".0a1b.part")
    half.touch()
    store().remove_unfinished(timezone.now() - timedelta(days=1))
    assert half.exists()
    store().remove_unfinished(timezone.now() + timedelta(days=1))
    assert whole.exists() and not half.exists()


def test_half_an_upload_in_the_bucket_goes_after_its_day(s3, use_storage):
    use_storage(s3.storage())
    ours, other = (
        f"{store().location}/{name}" for name in (StoredFile("a" * 64).storage_name, "other.zip")
    )
    for key in (ours, other):
        upload = s3.client.create_multipart_upload(Bucket="lab", Key=key)["UploadId"]
        s3.client.upload_part(Bucket="lab", Key=key, UploadId=upload, PartNumber=1, Body=b"half")

    def unfinished():
        return {
            upload["Key"] for upload in s3.client.list_multipart_uploads(Bucket="lab")["Uploads"]
        }

    store().remove_unfinished(timezone.now() - timedelta(days=1))
    assert unfinished() >= {ours, other}
    store().remove_unfinished(timezone.now() + timedelta(days=1))
    assert unfinished() & {ours, other} == {other}


def test_the_token_does_not_go_to_a_bucket_that_shares_the_servers_address():
    seen = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(302 if self.path.startswith("/api/") else 200)
            self.send_header("Location", "/bucket/file?X-Amz-Signature=0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        list(
            Connection(f"http://127.0.0.1:{proxy.server_port}", lambda: "secret").download("0" * 64)
        )
        proxy.shutdown()
    assert seen == ["Bearer secret", None]
