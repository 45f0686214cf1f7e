import os
import shutil

from tests.rig.needs import need
from tests.rig.rack import rack  # noqa: F401


def test_probes_work_together_over_ssh(run, rack):  # noqa: F811
    need(shutil.which("perf") and 1 in os.sched_getaffinity(0), "perf and a core 1 are needed")
    board = rack.board()
    test = {
        "pin": 1,
        "counters": "page-faults",
        "metric": "power",
        "method": "monsoon",
        "collection_time": 1,
    }
    sample = (
        """echo 'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "ms", "value": 1}'"""
    )
    job = run(board.device(), commands=[f"{sample}; echo cores=$(nproc); sleep 4321"], **test)
    assert "cores=1" in job.lines
    assert job.value("page_faults") > 0
    assert "collection_note" in job.conditions
    assert not [line for line in board.programs() if "4321" in line]
