import hashlib
import json
import shutil
import threading
from dataclasses import dataclass, field

import pytest

from ailab.planning import plans
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.timeline import Timeline
from lab_agent.config.schema import DeviceSettings, RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.execution.job import run_job
from lab_agent.launch.file_cache import FileCache
from tests.rig.rack import BATTERY, open_rack

SAMPLE = """echo 'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "ms", "value": 1}'"""


@dataclass
class Job:
    """What a job of one test left."""

    on_log: object
    outcome: Outcome | None = None
    text: str = ""
    results: dict[str, Measurement] = field(default_factory=dict)
    conditions: dict = field(default_factory=dict)
    events: list = field(default_factory=list)
    timeline: Timeline | None = None
    artifacts: dict[str, bytes] = field(default_factory=dict)

    def log(self, text):
        self.text += text
        self.on_log(text)

    def progress(self, event):
        self.events.append(event)

    def store(self, batch):
        self.results |= {result.metric: result for result in batch.results}
        self.conditions |= batch.conditions
        self.timeline = batch.timeline

    def keep(self, name, path):
        self.artifacts[name] = path.read_bytes()
        return hashlib.sha256(self.artifacts[name]).hexdigest()

    def value(self, metric):
        (value,) = self.results[metric].values
        return value

    @property
    def lines(self):
        return self.text.splitlines()


@pytest.fixture
def run(tmp_path):
    """Runs one test on a device.

    Its command is followed by one sample, unless it is given as `commands`.
    """

    def run(
        device,
        command="true",
        *,
        status="DONE",
        stop=None,
        on_log=lambda text: None,
        model=(),
        **test,
    ):
        spec = {
            "model": {"name": "m", **dict(model)},
            "tests": [{"commands": [f"{command}\n{SAMPLE}"], **test}],
        }
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        work, job = plans.plan(tmp_path / "spec.json"), Job(on_log)
        cache = FileCache(
            tmp_path / "cache", 10**9, lambda sha256, _: iter([work.paths[sha256].read_bytes()])
        )
        stop = stop or threading.Event()
        job.outcome = run_job(work.plans[0], device, tmp_path, cache, job, stop, host_commands=True)
        assert job.outcome.status == status, f"{job.outcome.error}\n{job.text}"
        return job

    return run


@pytest.fixture
def host(tmp_path):
    return open_platform("host", RackConfig(), tmp_path / "a home").discover(Deadline(30))[0]


@pytest.fixture(scope="module")
def plugged(tmp_path_factory):
    with open_rack(tmp_path_factory.mktemp("rack")) as rack:
        phone = rack.phone()
        yield phone, phone.device()


@pytest.fixture
def phone(plugged, tmp_path):
    """The module's phone, charging and with no sensor but its battery.

    Its Device is `phone.lab`.
    """
    phone, phone.lab = plugged
    phone.lab.settings = DeviceSettings()
    shutil.rmtree(phone.root / "sys", ignore_errors=True)
    phone.write("battery", BATTERY)
    tools = phone.root / "system/bin"
    shutil.copytree(tools, tmp_path / "tools", symlinks=True)

    def put(folder, **files):
        """Each file changes at once, as a kernel's does."""
        (phone.root / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (phone.root / folder / f".{name}").write_text(f"{value}\n")
            (phone.root / folder / f".{name}").replace(phone.root / folder / name)

    phone.put = put
    yield phone
    shutil.rmtree(tools)
    (tmp_path / "tools").rename(tools)
