"""What an agent serves, as lab.toml says it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.fields import Label, Message, Text
from benchmark.core.units import parse_quantity


def _in_unit(value: object, unit: str, example: str) -> float:
    try:
        number, found = parse_quantity(str(value))
    except UserError:
        number, found = 0, ""
    if found != unit:
        raise ValueError(
            f'write {value!r:.60} with a decimal point if any and a unit, as in "{example}"'
        )
    return number


def _size(value: object, info: ValidationInfo) -> object:
    # Only a file has a context. Sections that are merged pass here again, with their sizes already in bytes.
    if type(value) is int and not (value and info.context):
        return value
    return int(min(_in_unit(value, "B", "20 GB"), 2**62))


def _seconds(value: object) -> object:
    return value if type(value) in (int, float) else _in_unit(value, "us", "90 s") / 1e6


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    try:
        return Path(info.context or ".", path.expanduser()).absolute()
    except RuntimeError:
        raise ValueError(f'"{path}" begins with the home folder of an unknown user') from None


def _absolute(folder: str) -> str:
    if not folder.startswith("/"):
        raise ValueError(f'write "{folder}" as an absolute path, beginning with /')
    return folder


def _known_platform(name: str) -> str:
    from lab_agent.devices import PLATFORMS

    if name not in PLATFORMS:
        raise ValueError(
            f'"{name}" is not one of {", ".join(PLATFORMS)}.{did_you_mean(name, PLATFORMS)}'
        )
    return name


Size = Annotated[int, BeforeValidator(_size), Field(ge=0)]
Labels = Annotated[
    list[Label], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
HostPath = Annotated[Path, AfterValidator(_beside_the_file)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Section(Message):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class MonsoonConfig(Section):
    """The power monitor that feeds a device."""

    serial: int = Field(ge=0)
    voltage: float = Field(4.0, ge=0.8, le=13.5)
    model: Literal["HVPM", "LVPM"] = "HVPM"


class DeviceSettings(Section):
    """What may be said of any device."""

    kind: Label | None = None
    tags: Labels = Field(default_factory=list)
    max_temperature: float | None = Field(
        None, gt=0, le=150, description="°C above which a launch waits"
    )
    min_battery: float = Field(20, ge=0, le=100, description="Percent below which a launch waits")
    max_wait: Annotated[float, BeforeValidator(_seconds)] = Field(
        300, ge=0, le=86400, description="Seconds"
    )
    monsoon: MonsoonConfig | None = None
    # Shell text for the agent's host.
    power_cycle: Text | None = None
    charging_on: Text | None = None
    charging_off: Text | None = None
    outlet: Label | None = Field(None, description="Given to those commands as $OUTLET")
    # These count only for a device that is reached through a shell.
    cache_size: Size = Field(4 * 10**9, description="Bytes of files that the device keeps")
    folder: Annotated[Label, AfterValidator(_absolute)] | None = Field(
        None, description="Where the lab makes its own"
    )
    python: Label | None = None
    abis: Labels = Field(default_factory=list, description="Besides those that the device reports")
    emulator: Label | None = Field(None, description="Starts programs that are built for `abis`")


class HostConfig(DeviceSettings):
    hash: Label | None = None


class AndroidConfig(DeviceSettings):
    adb_host: Label | None = None
    adb_port: Port | None = None


class Login(DeviceSettings):
    """How boards are reached."""

    user: Label | None = None
    port: Port = 22
    key: HostPath | None = None
    known_hosts: HostPath | None = None


class Board(Login):
    address: Label
    model: Label | None = None
    soc: Label | None = None


class RackConfig(Section):
    name: Label | None = None
    queue: Label = "default"
    platforms: list[Annotated[Label, AfterValidator(_known_platform)]] = Field(default_factory=list)
    only: Labels = Field(
        default_factory=list, description="Serve only these devices: selectors, as for --devices"
    )
    host_commands: bool = False
    cache_size: Size = Field(20 * 10**9, gt=0, description="Bytes of files that the agent keeps")
    inventory: HostPath | None = Field(None, description="MACE's devices.yml")
    host: HostConfig = Field(default_factory=HostConfig)
    android: AndroidConfig = Field(default_factory=AndroidConfig)
    ios: DeviceSettings = Field(default_factory=DeviceSettings)
    ssh: Login = Field(default_factory=Login)
    boards: dict[Label, Board] = Field(default_factory=dict)
    devices: dict[Label, DeviceSettings] = Field(default_factory=dict, description="By hash")

    def default_platforms(self) -> list[str]:
        """What to serve when no --platform is given. `host` runs uploaded code here, so it is never implied."""
        return list(dict.fromkeys(["android", *(["ssh"] if self.boards else []), *self.platforms]))

    def settings_for(self, platform: str, serial: str) -> DeviceSettings:
        """A device's own section over its platform's. Their tags add up."""
        shared = {"host": self.host, "android": self.android, "ios": self.ios, "ssh": self.ssh}.get(
            platform
        )
        board = self.boards.get(serial) if platform == "ssh" else None
        return DeviceSettings.model_validate(
            _merged(DeviceSettings, shared, board, self.devices.get(serial))
        )

    def board(self, name: str) -> Board:
        """A board, with what [ssh] says of all."""
        return Board.model_validate(
            _merged(Board, self.ssh, self.boards[name], self.devices.get(name))
        )

    @model_validator(mode="after")
    def _settings_are_whole(self) -> Self:
        sections = {"host": self.host, "android": self.android, "ios": self.ios, "ssh": self.ssh}
        sections |= {f"boards.{name}": self.board(name) for name in self.boards}
        for name, section in (
            sections | {f"devices.{serial}": own for serial, own in self.devices.items()}
        ).items():
            if section.emulator and not section.abis:
                raise ValueError(
                    f'{name}.emulator needs the ABIs that it runs beside it, as in abis = ["arm64"]'
                )
            if section.charging_off and not section.charging_on:
                raise ValueError(
                    f"{name}.charging_off needs charging_on beside it, or the battery would run flat"
                )
        return self


def _merged(model: type[Section], *sections: DeviceSettings | None) -> dict[str, object]:
    given = [section for section in sections if section]
    values = {
        name: getattr(s, name)
        for s in given
        for name in s.model_fields_set
        if name in model.model_fields
    }
    return values | {"tags": list(dict.fromkeys(tag for section in given for tag in section.tags))}


def load_config(path: Path) -> RackConfig:
    """Read lab.toml, or MACE's devices.yml."""
    from lab_agent.config.files import read_config

    return read_config(path)
