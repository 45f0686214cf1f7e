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
        # After --set, people also write the list as they would in a spec.
        value = str(value).strip().removeprefix("[").removesuffix("]").split(",")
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
    """The section `monsoon` of a test, with which FAI-PEP sets up a Monsoon power monitor."""

    collection_time: Timeout | None = Field(
        None, description="Takes the place of the test's own `collection_time`."
    )
    voltage: Number | None = Field(
        None,
        description=(
            "The volts that the monitor supplies during the launch. It outranks the test's own "
            "`voltage`."
        ),
    )
    disable_usb: JsonValue = Field(
        None, description="Not supported. Give the device a charging switch in `lab.toml` instead."
    )


class Profiler(Node):
    """The section `profiler` of a test, with which FAI-PEP asks for a profile."""

    enabled: bool = Field(False, description="Whether the section has any effect.")
    profiler: Name | None = Field(
        None,
        description=(
            "The value `perfetto` records Android's system trace. Any other stores the default "
            "counters, and no profile."
        ),
    )
    types: Texts = Field(
        default_factory=list, description="Accepted for FAI-PEP's sake, with no effect."
    )
    options: JsonValue = Field(None, description="Accepted for FAI-PEP's sake, with no effect.")
    stat: JsonValue = Field(None, description="Accepted for FAI-PEP's sake, with no effect.")


class ProbeFields(Node):
    """Part of a test. Nothing is pinned, fixed or measured unless it is asked for."""

    metric: Label = Field(
        "delay",
        description=(
            "FAI-PEP's kind of test. The value `power` measures the energy of the last command, "
            "which then need print nothing."
        ),
    )
    pin: Annotated[str, BeforeValidator(_pin)] = Field(
        "",
        description=(
            "Runs every command on these cores: `big`, `little`, one core such as `3`, a list "
            'such as `"0-3,6"` or `[4, 5]`, or a mask such as `"0xf0"`.'
        ),
    )
    fixed_clocks: Annotated[str, BeforeValidator(_clock_share)] = Field(
        "",
        description=(
            'With `true`, holds each core at its top clock. With a share such as `"60%"`, holds '
            "it at the step that is nearest to that share of the top."
        ),
    )
    asan: FileEntry | None = Field(
        None, description="The AddressSanitizer runtime to preload into the commands."
    )
    energy: Annotated[Literal[MeterName, ""], BeforeValidator(_meter)] = Field(
        "",
        description=(
            "Measures power and energy with the meter `battery`, `rapl` or `monsoon`. With "
            "`true`, the lab takes the best one that the device has."
        ),
    )
    idle_time: Annotated[float, Field(gt=0, le=3600)] | None = Field(
        None,
        description=(
            "For how many seconds the idle device's power is measured before a launch. The "
            "default depends on the meter."
        ),
    )
    counters: Annotated[list[Group], BeforeValidator(_events)] = Field(
        default_factory=list,
        max_length=64,
        description=(
            "The processor events to count: `true` for a default set, or a list of events, groups "
            "and miss rates."
        ),
    )
    perfetto: bool = Field(False, description="Whether Android's system trace is recorded.")

    # The fields by which FAI-PEP asks for the same.
    cpu_list: int | None = Field(
        None,
        alias="cpu-list",
        lt=CORES,
        description=(
            "FAI-PEP's way to pin the last command to one core. With 0 or less, nothing is pinned."
        ),
    )
    mkl_threads: Threads = Field(
        0,
        alias="MKL_NUM_THREADS",
        description=(
            "Sets this variable for the commands, unless `env` does. With 0, it is left alone."
        ),
    )
    omp_threads: Threads = Field(
        0,
        alias="OMP_NUM_THREADS",
        description=(
            "Sets this variable for the commands, unless `env` does. With 0, it is left alone."
        ),
    )
    method: Name = Field(
        "",
        description=(
            "With `metric: power`, the meter: `software`, `monsoon` or `monsoon_with_usb`. For an "
            "ExecuTorch model, the method to run, by default `forward`."
        ),
    )
    collection_time: Timeout | None = Field(
        None,
        description=(
            "With `metric: power`, the seconds after which the last command is ended. The default "
            "is 180, or 300 with `method: software`."
        ),
    )
    voltage: Number | None = Field(
        None,
        description="With `metric: power`, the volts that a Monsoon supplies during the launch.",
    )
    monsoon: Monsoon | None = Field(
        None, description="FAI-PEP's settings for a Monsoon power monitor."
    )
    profiler: Profiler | None = Field(
        None, description="FAI-PEP's way to ask for a system trace or for counters."
    )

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
