"""The product as a newcomer gets it: a wheel, Django's own commands, and the demo."""

import json
import re
import signal
import subprocess
import sys
import zipfile

import psutil
import requests

from tests.rig.lab import SAMPLE, is_running, wait_for, write_spec
from tests.rig.paths import ROOT


def test_the_demo_runs_from_the_wheels_files_alone(own_lab, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    own_lab.env["PYTHONPATH"] = str(tmp_path / "site")
    where = [sys.executable, "-P", "-c", "import ailab.settings as s; print(s.STATICFILES_DIRS[0])"]
    assert subprocess.check_output(where, env=own_lab.env, text=True).startswith(str(tmp_path))

    demo = own_lab.start("demo", "demo", "--bind", f"127.0.0.1:{own_lab.port}")
    wait_for(lambda: "stays up" in own_lab.log("demo") or demo.poll() is not None, seconds=120)
    shown = own_lab.log("demo")
    for words in (
        "constant weights",
        ": QUEUE",
        ": RUNNING",
        ": DONE",
        "load_time",
        "peak_memory",
        "Slowest operators",
    ):
        assert words in shown
    page = requests.get(re.search(r"Result URL => (\S+)", shown)[1], timeout=30).text
    assert "shufflenet" in page
    assets = re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css))"', page)
    assert len(assets) > 1
    assert {requests.get(own_lab.url + asset, timeout=30).status_code for asset in assets} == {200}

    demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 0
    assert "Cannot reach the server" in own_lab.ailab("jobs", status=3).stderr


def test_a_demo_that_is_killed_leaves_no_server_or_agent(own_lab):
    demo = own_lab.start("demo", "demo", "--bind", f"127.0.0.1:{own_lab.port}")
    wait_for(lambda: ": RUNNING" in own_lab.log("demo"), seconds=120)
    started = psutil.Process(demo.pid).children(recursive=True)
    own_lab.kill(demo)
    wait_for(
        lambda: not any(is_running(process.pid) for process in started), what="its processes to end"
    )


def test_djangos_own_commands_need_no_settings(own_lab, tmp_path):
    env = own_lab.env | {"DJANGO_SUPERUSER_PASSWORD": "correct horse battery"}
    env.pop("DJANGO_SETTINGS_MODULE", None)
    manage = [sys.executable, ROOT / "manage.py"]
    for command in (
        ["migrate"],
        ["createsuperuser", "--no-input", "--username", "keeper", "--email", ""],
    ):
        subprocess.run([*manage, *command], env=env, check=True, capture_output=True)
    run = [*manage, "runserver", "--noreload", f"127.0.0.1:{own_lab.port}"]
    with subprocess.Popen(
        run, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            own_lab.start_agent()
            (job,) = json.loads(
                own_lab.ailab("run", write_spec(tmp_path, SAMPLE), "--json").stdout
            )["jobs"]
            assert job["results"][0]["values"] == [7]
            with requests.Session() as browser:
                token = browser.get(f"{own_lab.url}/admin/login/").cookies["csrftoken"]
                form = {
                    "username": "keeper",
                    "password": env["DJANGO_SUPERUSER_PASSWORD"],
                    "csrfmiddlewaretoken": token,
                }
                assert "Jobs" in browser.post(f"{own_lab.url}/admin/login/?next=/admin/", form).text
                assert browser.get(f"{own_lab.url}/static/admin/css/base.css").ok
        finally:
            server.terminate()
