"""Reads lab.toml and MACE's devices.yml, and says what is wrong with a bad one."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError, model_validator

from benchmark.core import limits
from benchmark.core.errors import UserError, did_you_mean, explain, field_path
from benchmark.core.fields import Label
from benchmark.core.yaml_loader import load_yaml
from lab_agent.config.schema import Board, DeviceSettings, Labels, Port, RackConfig, Section

Model = TypeVar("Model", bound=Section)


class _MaceDevice(Section):
    address: Label
    username: Label | None = None
    port: Port | None = None
    target_abis: Labels = Field(default_factory=list)
    target_socs: Labels = Field(default_factory=list)
    models: Label | None = None
    # The lab logs in with keys only, but the file is taken as MACE's tools take it.
    password: Label | None = None
    system: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: object) -> object:
        """A field that is left empty counts as not given."""
        if not isinstance(given, dict):
            return given
        kept = dict(given)
        for name in cls.model_fields:
            if kept.get(name) == "":
                del kept[name]
        return kept

    def board(self) -> Board:
        fields: dict[str, object] = {"address": self.address}
        # What is left out stays unset, so that [ssh] in lab.toml can supply it.
        if self.username:
            fields["user"] = self.username
        if self.port:
            fields["port"] = self.port
        if self.target_abis:
            fields["abis"] = self.target_abis
        if self.target_socs:
            fields["soc"] = self.target_socs[0]
        if self.models:
            fields["model"] = self.models
        return Board.model_validate(fields)


class _Inventory(Section):
    devices: dict[Label, _MaceDevice]


def load_config(path: Path) -> RackConfig:
    """Read lab.toml, or MACE's devices.yml."""
    if path.suffix.lower() in (".yml", ".yaml"):
        return RackConfig(boards=_read_inventory(path)).hiding(path)
    with _reading(path) as text:
        config = _validated(RackConfig, tomllib.loads(text), path).hiding(path)
    if not config.inventory:
        return config
    listed = _read_inventory(config.inventory)
    in_both = listed.keys() & config.boards.keys()
    if in_both:
        name = min(in_both)
        raise UserError(
            f"{path}: boards.{name} is in the inventory too. Put its settings in [devices.{name}]."
        )
    return config.model_copy(update={"boards": listed | config.boards})


def _read_inventory(path: Path) -> dict[str, Board]:
    with _reading(path) as text:
        # Every scalar stays text, so that a board named `true` or `10` keeps its name.
        document = load_yaml(text, _refuse_repeated_key, all_text=True)
        inventory = _validated(_Inventory, document or {}, path)
    return {name: device.board() for name, device in inventory.devices.items()}


def _refuse_repeated_key(key: str, line: int) -> None:
    raise UserError(f'"{key}" is there twice, again at line {line}. Keep one.')


@contextmanager
def _reading(path: Path) -> Iterator[str]:
    """The file's text. A fault in reading or understanding it is named with the file."""
    text = ""
    try:
        if path.stat().st_size > limits.SPEC_BYTES:
            raise UserError("it is larger than 1 MiB. Is it the right file?")
        text = path.read_text(encoding="utf-8-sig")
        yield text
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. "
            'Put text in straight quotes, as in cache_size = "20 GB", '
            'and so a serial with a dot or a colon, as in [devices."192.0.2.7:5555"].'
            + _no_break_space_hint(text)
        ) from None
    except (RecursionError, ValueError):
        raise UserError(f"{path} holds very deep nesting or a huge number.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _no_break_space_hint(text: str) -> str:
    """A sentence for a syntax error whose likely cause cannot be seen."""
    before, found, _ = text.partition("\xa0")
    if not found:
        return ""
    line = before.count("\n") + 1
    return f" Line {line} holds a no-break space: type a plain one."


def _validated(model: type[Model], document: object, path: Path) -> Model:
    try:
        return model.model_validate(document, context=path.parent)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, so it is named first.
        for fault in error.errors():
            if fault["type"] == "extra_forbidden":
                *section, key = fault["loc"]
                known = list(_section_at(model, section).model_fields)
                advice = _advice(str(key), known)
                raise UserError(f"{field_path(fault['loc'])} is not a field.{advice}") from None
        raise UserError(explain(error)) from None


def _advice(key: str, known: list[str]) -> str:
    if "platforms" in known and key in DeviceSettings.model_fields:
        return " Put it under [android], [ssh], [ios], [host] or [devices.SERIAL]."
    if "tags" in known and key in RackConfig.model_fields:
        return " Put it above the first [section]."
    return did_you_mean(key.lower(), known) or f" Known there: {', '.join(sorted(known))}."


def _section_at(model: type[BaseModel], location: Sequence[str | int]) -> type[BaseModel]:
    """The model of the section that a path of keys leads to."""
    parts = iter(location)
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        if get_origin(annotation) is dict:
            # The next part is the name of a board or a device, not a field.
            next(parts)
        for candidate in (*get_args(annotation), annotation):
            if isinstance(candidate, type) and issubclass(candidate, BaseModel):
                model = candidate
                break
    return model
