"""What an agent serves, as lab.toml says it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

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
from lab_agent.config.platforms import PLATFORMS


def _in_unit(value: object, unit: str, example: str) -> float:
    with suppress(UserError):
        number, written_unit = parse_quantity(str(value))
        if written_unit == unit:
            return number
    raise ValueError(
        f'write {value!r:.60} with a decimal point if any and a unit, as in "{example}"'
    )


def _size(value: object, info: ValidationInfo) -> object:
    # In a file, which alone has a context, any size but 0 needs a unit. Sections that are merged
    # pass here again, with their sizes already in bytes.
    from_file = info.context is not None
    if type(value) is int and (value == 0 or not from_file):
        return value
    size = _in_unit(value, "B", "20 GB")
    return int(min(size, 2**62))


def _seconds(value: object) -> object:
    if type(value) in (int, float):
        return value
    return _in_unit(value, "us", "90 s") / 1e6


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
    if name not in PLATFORMS:
        known = ", ".join(PLATFORMS)
        raise ValueError(f'"{name}" is not one of {known}.{did_you_mean(name, PLATFORMS)}')
    return name


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


Size = Annotated[int, BeforeValidator(_size), Field(ge=0)]
Labels = Annotated[list[Label], BeforeValidator(_as_list)]
HostPath = Annotated[Path, AfterValidator(_beside_the_file)]
HostPaths = Annotated[list[HostPath], BeforeValidator(_as_list)]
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


Settings = TypeVar("Settings", bound=DeviceSettings)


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


class ConfinementConfig(Section):
    """What jobs may reach on the agent's host, besides the usual."""

    read: HostPaths = Field(default_factory=list)
    write: HostPaths = Field(default_factory=list)
    hide: HostPaths = Field(default_factory=list)
    method: Literal["landlock", "bubblewrap", "sandbox-exec"] | None = None


class RackConfig(Section):
    name: Label | None = None
    queue: Label = "default"
    platforms: list[Annotated[Label, AfterValidator(_known_platform)]] = Field(default_factory=list)
    only: Labels = Field(
        default_factory=list, description="Serve only these devices: selectors, as for --devices"
    )
    host_commands: bool = False
    confinement: ConfinementConfig = Field(default_factory=ConfinementConfig)
    cache_size: Size = Field(20 * 10**9, gt=0, description="Bytes of files that the agent keeps")
    inventory: HostPath | None = Field(None, description="MACE's devices.yml")
    host: HostConfig = Field(default_factory=HostConfig)
    android: AndroidConfig = Field(default_factory=AndroidConfig)
    ios: DeviceSettings = Field(default_factory=DeviceSettings)
    ssh: Login = Field(default_factory=Login)
    boards: dict[Label, Board] = Field(default_factory=dict)
    devices: dict[Label, DeviceSettings] = Field(default_factory=dict, description="By hash")

    def default_platforms(self) -> list[str]:
        """What to serve when no --platform is given.

        `host` runs uploaded code on this machine, so it is never implied.
        """
        names = ["android"]
        if self.boards:
            names.append("ssh")
        names += self.platforms
        return list(dict.fromkeys(names))

    def settings_for(self, platform: str, serial: str) -> DeviceSettings:
        """A device's own section over its platform's. Their tags add up."""
        sections = [self._platform_sections().get(platform)]
        if platform == "ssh":
            sections.append(self.boards.get(serial))
        sections.append(self.devices.get(serial))
        return _merge(DeviceSettings, sections)

    def board(self, name: str) -> Board:
        """A board, with what [ssh] says of all."""
        return _merge(Board, [self.ssh, self.boards[name], self.devices.get(name)])

    def secret_files(self) -> list[Path]:
        """The boards' keys, and the inventory, which may hold passwords."""
        named = [self.inventory, self.ssh.key, *(board.key for board in self.boards.values())]
        return [path for path in named if path]

    def hiding(self, path: Path) -> Self:
        """With a further path that no job may read."""
        hidden = [*self.confinement.hide, path.absolute()]
        confinement = self.confinement.model_copy(update={"hide": hidden})
        return self.model_copy(update={"confinement": confinement})

    def _platform_sections(self) -> dict[str, DeviceSettings]:
        return {"host": self.host, "android": self.android, "ios": self.ios, "ssh": self.ssh}

    @model_validator(mode="after")
    def _settings_are_whole(self) -> Self:
        sections = self._platform_sections()
        for name in self.boards:
            sections[f"boards.{name}"] = self.board(name)
        for serial, section in self.devices.items():
            sections[f"devices.{serial}"] = section
        for name, section in sections.items():
            if section.emulator and not section.abis:
                raise ValueError(
                    f'{name}.emulator needs the ABIs that it runs beside it, as in abis = ["arm64"]'
                )
            if section.charging_off and not section.charging_on:
                raise ValueError(
                    f"{name}.charging_off needs charging_on beside it, "
                    "or the battery would run flat"
                )
        return self


def _merge(model: type[Settings], sections: Sequence[DeviceSettings | None]) -> Settings:
    """A later section overrides what an earlier one wrote, except that tags add up."""
    values: dict[str, object] = {}
    tags: list[str] = []
    for section in sections:
        if section is None:
            continue
        for name in section.model_fields_set & model.model_fields.keys():
            values[name] = getattr(section, name)
        tags += section.tags
    values["tags"] = list(dict.fromkeys(tags))
    return model.model_validate(values)
