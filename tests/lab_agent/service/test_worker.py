import time

from lab_agent.launch.file_cache import FileCache
from lab_agent.service import pool
from lab_agent.service.worker import STRIKES, Worker, WorkerContext
from tests.rig.namespace import wait_until
from tests.rig.rack import open_rack


def test_discovery_has_time_to_see_an_unplug_before_the_phone_is_quarantined(tmp_path):
    failed_at = []
    cache = FileCache(tmp_path / "cache", 10**6, lambda *_: iter([]))
    context = WorkerContext(
        tmp_path, cache, False, None, lambda: 60, lambda: failed_at.append(time.monotonic())
    )
    (tmp_path / "rack").mkdir()
    with open_rack(tmp_path / "rack") as rack:
        phone = rack.phone()
        device = phone.device()
        phone.unplug()
        # Nothing discovers here, so the phone still passes for ready and each check of it fails.
        worker = Worker(device, context)
        try:
            wait_until(lambda: len(failed_at) >= STRIKES - 1)
            assert failed_at[1] - failed_at[0] > pool._DISCOVERY_PAUSE
            assert worker.info.state == "checking"
        finally:
            worker.device = None
