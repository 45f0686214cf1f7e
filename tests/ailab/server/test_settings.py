import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from ailab.server import environment
from benchmark.core.errors import UserError
from tests.rig.lab import free_port
from tests.rig.needs import need
from tests.rig.paths import ROOT

HOME = Path("/home/lab")
READERS = {
    "DATABASE_URL": lambda: environment.database(HOME),
    "AILAB_STORAGE_URL": lambda: environment.storage(HOME),
    "AILAB_PUBLIC_URL": environment.public_url,
    "AILAB_KEEP_LOGS_DAYS": lambda: environment.days("AILAB_KEEP_LOGS_DAYS"),
    "AILAB_OPEN_READING": lambda: environment.flag("AILAB_OPEN_READING"),
    "AILAB_PROXIES": lambda: environment.networks("AILAB_PROXIES"),
}


@pytest.fixture
def read(monkeypatch):
    def read(name, value, installed=True):
        monkeypatch.setattr(environment, "find_spec", lambda module: installed)
        monkeypatch.setenv(name, value)
        return READERS[name]()

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://u:hunter2@h/lab"),
        ("DATABASE_URL", "postgres://u:hunter2@h"),
        ("DATABASE_URL", "postgres://u:hunter2@h:port/lab"),
        ("DATABASE_URL", "postgres://u:hunter2/x@h/lab"),
        ("DATABASE_URL", "host=h password=hunter2"),
        ("DATABASE_URL", "sqlite://"),
        ("AILAB_STORAGE_URL", "bucket"),
        ("AILAB_STORAGE_URL", "s3://"),
        ("AILAB_STORAGE_URL", "s3://key:hunter2/x@bucket"),
        ("AILAB_STORAGE_URL", "s3://minio:9000/bucket"),
        ("AILAB_STORAGE_URL", "s3://key:hunter2@bucket?endpont=http://h"),
        ("AILAB_STORAGE_URL", "s3://bucket?endpoint=minio:9000"),
        ("AILAB_STORAGE_URL", "file://relative"),
        ("AILAB_PUBLIC_URL", "lab.example.com"),
        ("AILAB_PUBLIC_URL", "https://lab.example.com/ailab"),
        ("AILAB_PUBLIC_URL", "https://[lab"),
        ("AILAB_KEEP_LOGS_DAYS", "0"),
        ("AILAB_KEEP_LOGS_DAYS", "nan"),
        ("AILAB_KEEP_LOGS_DAYS", "30d"),
        ("AILAB_OPEN_READING", "maybe"),
        ("AILAB_PROXIES", "nginx"),
    ],
)
def test_a_wrong_setting_is_named_and_its_password_is_not(read, name, value):
    with pytest.raises(UserError, match=name) as refusal:
        read(name, value)
    assert "hunter2" not in str(refusal.value)


def test_settings_are_read_as_people_type_them(read):
    assert read("AILAB_KEEP_LOGS_DAYS", " 7\r") == timedelta(days=7)
    assert read("AILAB_KEEP_LOGS_DAYS", "") is None
    assert read("AILAB_KEEP_LOGS_DAYS", "Forever") is None
    assert read("AILAB_OPEN_READING", "True") is True
    assert (
        read("AILAB_PUBLIC_URL", "HTTPS://Lab.example.com:8443/") == "https://lab.example.com:8443"
    )
    database = read(
        "DATABASE_URL", "postgresql://u:p%40ss@h:5433/lab?sslmode=require&connect_timeout=3"
    )
    assert (database["PASSWORD"], database["PORT"], database["NAME"]) == ("p@ss", 5433, "lab")
    assert database["OPTIONS"].items() >= {"sslmode": "require", "connect_timeout": 3}.items()
    assert read("AILAB_STORAGE_URL", "file:///srv/my%20files")["OPTIONS"] == {
        "location": Path("/srv/my files")
    }
    assert read("AILAB_STORAGE_URL", "s3://k:a%2Fb@bucket/a/b/?region=eu")["OPTIONS"] == {
        "bucket_name": "bucket",
        "location": "a/b",
        "access_key": "k",
        "secret_key": "a/b",
        "region_name": "eu",
    }


@pytest.mark.parametrize(
    ("name", "value", "extra"),
    [("DATABASE_URL", "postgres://h/lab", "postgres"), ("AILAB_STORAGE_URL", "s3://b", "s3")],
)
def test_a_missing_driver_names_its_extra(read, name, value, extra):
    with pytest.raises(UserError, match=rf"pip install 'ailab\[{extra}\]'"):
        read(name, value, installed=False)


def test_a_database_that_is_away_is_one_line(own_lab, postgres):
    url = f"postgres://lab:hunter2@127.0.0.1:{free_port()}/lab"
    (line,) = own_lab.ailab(
        "serve", "--bind", f"127.0.0.1:{own_lab.port}", status=3, DATABASE_URL=url
    ).stderr.splitlines()
    assert "Connection refused" in line and "DATABASE_URL" in line and "hunter2" not in line


def test_djangos_deployment_check_is_clean(own_lab):
    env = own_lab.env | {
        "DJANGO_SETTINGS_MODULE": "ailab.settings",
        "AILAB_PUBLIC_URL": "https://lab.example.com",
    }
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_systemd_has_nothing_to_say_about_the_units(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd is not installed")
    for unit in (ROOT / "docs/deploy").glob("ailab-*"):
        (tmp_path / unit.name).write_text(
            unit.read_text().replace("/opt/ailab/bin", str(Path(sys.executable).parent))
        )
    units = list(tmp_path.glob("ailab-*"))
    done = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True
    )
    assert len(units) == 4
    assert done.returncode == 0 and "ailab" not in done.stdout + done.stderr, done.stderr
