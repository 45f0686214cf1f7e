"""A server that restarts during an upload, and one whose disk fills."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import requests

from ailab.planning.plans import plan
from tests.faults.chaos.disks import Disk, keep_mounts_private
from tests.faults.test_processes import Gated
from tests.rig.lab import Lab, wait_for, write_spec
from tests.rig.needs import need


def test_an_upload_outlasts_a_restart_and_leaves_no_partial_file(own_lab, tmp_path):
    own_lab.start_server()
    own_lab.start_agent()
    content = os.urandom(2**23)
    (tmp_path / "input.bin").write_bytes(content)
    work = plan(write_spec(tmp_path, input_files={"x": "input.bin"}))
    partial_files, troubles = [], []

    def restart_midway(name, sent, size):
        if sent == 2**21 and not partial_files:
            partial_files.extend(wait_for(lambda: list(own_lab.home.glob("incoming/*"))))
            own_lab.kill(own_lab.server)
            own_lab.start_server()

    submission = own_lab.client.submit(work, on_upload=restart_midway, on_trouble=troubles.append)
    assert partial_files and len(troubles) == 1
    assert not list(own_lab.home.glob("incoming/*"))
    own_lab.client.download(hashlib.sha256(content).hexdigest(), tmp_path / "stored.bin")
    assert own_lab.client.wait(submission).exit_status == 0


def test_a_full_disk_shows_in_healthz_and_costs_a_job_neither_its_lease_nor_its_result(tmp_path):
    need(os.geteuid() == 0, "only root can mount a small disk")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_fill_the_disk_during_a_job, tmp_path).result()


def _fill_the_disk_during_a_job(folder):
    keep_mounts_private()
    disk = Disk(folder / "disk", 16)
    with Lab(folder / "lab", AILAB_LEASE_SECONDS="3") as lab:
        lab.start_server(DATABASE_URL=f"sqlite:///{disk.folder}/lab.sqlite3")
        lab.start_host("rack")
        job = Gated(lab, folder, "box")
        job.started()

        def health():
            return requests.get(f"{lab.url}/healthz", timeout=30)

        assert health().ok
        with disk.full():
            assert health().status_code == 503
            assert "disk is full" in health().text
            # SQLite writes on until it has used up the room that its log file already has.
            wait_for(lambda: "could not be served" in lab.log("server"))
            job.open()
            wait_for(lambda: list(lab.home.glob("spool/*/*/*.outcome")))
            # Both processes look eight times in a lease, so by then the lease has run out.
            wait_for(lambda: lab.log("server").count("Leases cannot be checked") > 20)
        job.ends_once(attempts=1)
        wait_for(lambda: health().ok)
