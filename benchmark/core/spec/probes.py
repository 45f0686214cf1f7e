"""The fields of a test that set up and observe a launch."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from benchmark.core import patterns
from benchmark.core.errors import did_you_mean, shown
from benchmark.core.fields import Label, Name, Number
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.node import Node, Texts, Timeout, as_text

CORES = 1024
CLUSTERS = ("big", "little")
MeterName = Literal["auto", "battery", "rapl", "monsoon"]
# FAI-PEP's methods of a power test. With none, the device's best meter is used.
_METHODS: dict[str, MeterName] = {
    "": "auto",
    "software": "battery",
    "monsoon": "monsoon",
    "monsoon_with_usb": "monsoon",
}
_YES = ("true", "yes", "on")
_NO = ("false", "no", "off", "none", "")


def _word(value: object) -> str:
    """A switch as it comes from JSON, from YAML or as the text of --set."""
    word = str(as_text(value)).strip().lower()
    if word in _YES:
        return "true"
    if word in _NO:
        return "false"
    return word


def cores_in(text: str) -> list[int]:
    """The cores of a list such as `0-3,6`, or of a mask such as `0xf0`. Other text has none."""
    if re.fullmatch(r"0x[0-9a-f]{1,256}", text):
        mask = int(text, 16)
        return [core for core in range(CORES) if mask >> core & 1]
    cores: set[int] = set()
    for part in text.split(","):
        span = re.fullmatch(r"(0|[1-9]\d{0,3})(?:-(\d{1,4}))?", part.strip())
        if not span:
            return []
        first = int(span[1])
        last = int(span[2] or span[1])
        if not first <= last < CORES:
            return []
        cores.update(range(first, last + 1))
    return sorted(cores)


def _pin(value: object) -> str:
    text = _word(value)
    if isinstance(value, list):
        text = ",".join(str(core) for core in value)
    if text == "false":
        return ""
    if text not in CLUSTERS and (len(text) > 5000 or not cores_in(text)):
        raise ValueError(
            'should be "big", "little", cores as in "0-3,6" or a mask as in "0xf0" '
            f"(it is {shown(value)})"
        )
    return text


def _clock_share(value: object) -> str:
    word = _word(value)
    if word == "true":
        return "100%"
    if word == "false":
        return ""
    if not re.fullmatch(r"(100|[1-9]\d?) ?%", word):
        raise ValueError(
            f'should be true, or a share of the top clock as in "60%" (it is {shown(value)})'
        )
    return word.replace(" ", "")


def _meter(value: object) -> object:
    word = _word(value)
    return {"true": "auto", "false": ""}.get(word, word)


def _events(value: object) -> object:
    """A list of groups. An event that stands alone is a group of one."""
    if isinstance(value, str | bool):
        word = _word(value)
        if word == "true":
            return [["default"]]
        if word == "false":
            return []
        value = str(value).split(",")
    if not isinstance(value, list):
        return value
    groups = []
    for item in value:
        if isinstance(item, str):
            item = [item.strip()]
        groups.append(item)
    return groups


Event = Annotated[str, Field(pattern=patterns.EVENT)]
Group = Annotated[list[Event], Field(min_length=1, max_length=16)]
Threads = Annotated[int, Field(ge=0, le=100_000)]


class Monsoon(Node):
    collection_time: Timeout | None = None
    voltage: Number | None = None
    disable_usb: JsonValue = None


class Profiler(Node):
    enabled: bool = False
    profiler: Name | None = None
    types: Texts = Field(default_factory=list)
    options: JsonValue = None
    stat: JsonValue = None


class ProbeFields(Node):
    """Part of a test. Nothing is pinned, fixed or measured unless it is asked for."""

    metric: Label = "delay"
    pin: Annotated[str, BeforeValidator(_pin)] = Field(
        "", description='"big", "little", "0-3,6" or "0xf0"'
    )
    fixed_clocks: Annotated[str, BeforeValidator(_clock_share)] = Field(
        "", description='true, or "60%"'
    )
    asan: FileEntry | None = Field(None, description="The AddressSanitizer runtime to preload")
    energy: Annotated[Literal[MeterName, ""], BeforeValidator(_meter)] = ""
    idle_time: Annotated[float, Field(gt=0, le=3600)] | None = Field(
        None, description="Seconds of energy baseline"
    )
    counters: Annotated[list[Group], BeforeValidator(_events)] = Field(
        default_factory=list, max_length=64
    )
    perfetto: bool = Field(False, description="Record Android's system trace")

    # The fields by which FAI-PEP asks for the same.
    cpu_list: int | None = Field(
        None, alias="cpu-list", lt=CORES, description="The core for the last command"
    )
    mkl_threads: Threads = Field(0, alias="MKL_NUM_THREADS")
    omp_threads: Threads = Field(0, alias="OMP_NUM_THREADS")
    method: Name = ""
    collection_time: Timeout | None = None
    voltage: Number | None = None
    monsoon: Monsoon | None = None
    profiler: Profiler | None = None

    @model_validator(mode="after")
    def _power_test_makes_sense(self) -> Self:
        # Outside a power test these names are the author's, as in "method": "forward".
        if self.is_power_test and self.method not in _METHODS:
            hint = did_you_mean(self.method, _METHODS)
            hint = hint or " Use software, monsoon or monsoon_with_usb."
            raise ValueError(f'method "{self.method}" is not a way to measure power.{hint}')
        if self.volts is not None and not 2 < self.volts <= 13.5:
            raise ValueError(
                f"voltage {self.volts:g} is not between the 2 and 13.5 V that a Monsoon supplies"
            )
        return self

    @property
    def is_power_test(self) -> bool:
        return self.metric == "power"

    @property
    def meter(self) -> MeterName | None:
        if self.energy:
            return self.energy
        if self.is_power_test:
            return _METHODS[self.method]
        return None

    @property
    def collection_seconds(self) -> float | None:
        """After how long the last command of a power test is ended."""
        if not self.is_power_test:
            return None
        if self.monsoon and self.monsoon.collection_time:
            return self.monsoon.collection_time
        if self.collection_time:
            return self.collection_time
        return 300 if self.method == "software" else 180

    @property
    def volts(self) -> float | None:
        if self.monsoon and self.monsoon.voltage is not None:
            return self.monsoon.voltage
        return self.voltage if self.is_power_test else None

    @property
    def profiles_with_perfetto(self) -> bool:
        """FAI-PEP's way to ask for a system trace."""
        profiler = self.profiler
        return bool(profiler and profiler.enabled and profiler.profiler == "perfetto")

    @property
    def wants_system_trace(self) -> bool:
        return self.perfetto or self.profiles_with_perfetto

    @property
    def counter_groups(self) -> list[list[str]]:
        if self.counters:
            return self.counters
        if self.profiler and self.profiler.enabled and not self.profiles_with_perfetto:
            return [["default"]]
        return []
