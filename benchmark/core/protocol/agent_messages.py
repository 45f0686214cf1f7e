"""What an agent and the server say to each other."""

from pydantic import Field

from benchmark.core import patterns
from benchmark.core.device import DeviceInfo
from benchmark.core.fields import Count, Label, Message, Sha256
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import DEFAULT_QUEUE
from benchmark.core.spec.files import FileName

# Raise it when a plan gains a field that an older agent would skip, and so measure other work.
PROTOCOL = 2

# The `code` of a refusal that an agent acts on.
LEASE_LOST = "lease_lost"
UNREGISTERED = "unregistered"
REPLACED = "replaced"


class _FromAgent(Message):
    name: Label
    session: Label = Field(description="New at each start of the agent")


class Report(_FromAgent):
    """All the devices that an agent has now."""

    queue: Label = DEFAULT_QUEUE
    devices: list[DeviceInfo] = Field(max_length=1000)
    first: bool = Field(False, description="Take the name over from any earlier session")
    protocol: Count = Field(1, description=f"With less than {PROTOCOL}, no device is given a job")


class Claim(_FromAgent):
    """A heartbeat for the attempts that the agent holds, and a wait for work or a stop order."""

    holding: list[Count] = Field(default_factory=list, max_length=10_000)
    stopping: list[Count] = Field(
        default_factory=list, max_length=10_000, description="Held, and being stopped"
    )
    wait: float = Field(
        0, ge=0, le=3600, description="Seconds; the server waits a third of a lease at most"
    )


class Assignment(Message):
    attempt: int
    job: int
    kind: str
    hash: str
    plan: Plan
    commit: str = ""


class Orders(Message):
    assignments: list[Assignment] = Field(default_factory=list)
    stop: list[int] = Field(
        default_factory=list, description="Attempts that were cancelled or lost their lease"
    )
    lease_seconds: float
    retry_after: float = Field(0, description="Seconds to pause: the server had no room to wait")


class LogChunk(Message):
    sequence: int = Field(ge=0, lt=2**31, description="A chunk that is sent twice is stored once")
    text: str = Field(max_length=2**21, pattern=patterns.NO_NUL)


class NewArtifact(Message):
    name: FileName
    sha256: Sha256


class Update(Message):
    """Any update says that the attempt is running. One with an outcome ends it."""

    logs: list[LogChunk] = Field(default_factory=list, max_length=1000)
    artifacts: list[NewArtifact] = Field(default_factory=list, max_length=1000)
    progress: ProgressEvent | None = Field(None, description="Replaces the attempt's last one")
    outcome: Outcome | None = None
    final: bool = Field(False, description="Another attempt would fail in the same way")
