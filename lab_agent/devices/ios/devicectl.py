"""Asks Xcode's `devicectl` about the iPhones and iPads that this Mac knows."""

import tempfile
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import AliasChoices, AliasPath, ConfigDict, Field, JsonValue, ValidationError
from pydantic.alias_generators import to_camel

from benchmark.core.device import DeviceInfo, DeviceState, Facts, kind_name
from benchmark.core.errors import explain
from benchmark.core.fields import Message, Name
from lab_agent.deadline import Deadline
from lab_agent.devices.base import DeviceError
from lab_agent.devices.host.process import process_text

T = TypeVar("T")


class _Json(Message):
    model_config = ConfigDict(alias_generator=to_camel)


def _at(*paths: str) -> AliasChoices:
    """A field that is read from the first of these dotted paths that the answer has."""
    aliases = [AliasPath(*path.split(".")) for path in paths]
    return AliasChoices(*aliases)


def _hardware(key: str) -> AliasChoices:
    return _at(f"properties.hardware.{key}", f"hardwareProperties.{key}")


class _Listed(Message):
    """Xcode 27 gives `properties`, and deprecates the three keys that earlier versions give."""

    identifier: Name = ""
    udid: Name = Field("", validation_alias=_hardware("udid"))
    platform: Name = Field("iOS", validation_alias=_hardware("platform"))
    reality: Name = Field("physical", validation_alias=_hardware("reality"))
    marketing_name: Name = Field("", validation_alias=_hardware("marketingName"))
    product_type: Name = Field("", validation_alias=_hardware("productType"))
    hardware_model: Name = Field("", validation_alias=_hardware("hardwareModel"))
    pairing_state: Name = Field(
        "",
        validation_alias=_at(
            "properties.connection.pairingState", "connectionProperties.pairingState"
        ),
    )
    # "disconnected" is a reachable phone to which no tunnel is open just now.
    connection_state: Name = Field(
        "unavailable",
        validation_alias=_at("properties.connection.state", "connectionProperties.tunnelState"),
    )
    os_version: Name = Field(
        "",
        validation_alias=_at(
            "properties.software.osVersionNumber.stringValue",
            "deviceProperties.osVersionNumber",
        ),
    )
    os_build: Name = Field(
        "",
        validation_alias=_at(
            "properties.software.osBuildVersions.buildVersion.name",
            "deviceProperties.osBuildUpdate",
        ),
    )
    # A word, or in `properties` an object whose one key is that word.
    developer_mode: Name | dict[str, JsonValue] = Field(
        "",
        validation_alias=_at(
            "properties.state.developerModeStatus",
            "deviceProperties.developerModeStatus",
        ),
    )


class _Listing(_Json):
    devices: list[_Listed]


class _LockState(_Json):
    passcode_required: bool


class _Answer(_Json, Generic[T]):
    result: T


def list_phones(deadline: Deadline) -> list[DeviceInfo]:
    """Real iPhones and iPads, reachable or not. Simulators and watches are left out."""
    listing = _ask(["list", "devices"], _Answer[_Listing], deadline)
    phones = []
    for listed in listing.devices:
        if listed.platform == "iOS" and listed.reality == "physical":
            phones.append(_info(listed))
    return phones


def is_locked(udid: str, deadline: Deadline) -> bool:
    words = ["device", "info", "lockState", "--device", udid]
    return _ask(words, _Answer[_LockState], deadline).passcode_required


def _ask(words: list[str], answer: type[_Answer[T]], deadline: Deadline) -> T:
    # A file is the only output of devicectl that Apple keeps stable for scripts.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answer.json")
        status, _, complaint = process_text(
            ["xcrun", "devicectl", *words, "--json-output", str(path)], deadline
        )
        name = f"xcrun devicectl {' '.join(words)}"
        if status or not path.exists():
            raise DeviceError(
                f"`{name}` failed: {complaint.strip()[:300]}. "
                "iOS needs a Mac with Xcode 15 or later."
            )
        try:
            return answer.model_validate_json(path.read_bytes()).result
        except ValidationError as error:
            raise DeviceError(f"The answer of `{name}` cannot be read: {explain(error)}") from None


def _info(phone: _Listed) -> DeviceInfo:
    state, advice = _state(phone)
    name = phone.marketing_name
    code = phone.product_type
    model = name or code
    if name and code:
        model = f"{name} ({code})"
    return DeviceInfo(
        kind=kind_name(phone.hardware_model or code, phone.os_version),
        hash=phone.udid or phone.identifier or "unknown",
        platform="ios",
        facts=Facts(
            model=model,
            abis=["arm64"],
            os="iOS",
            os_version=phone.os_version,
            build=phone.os_build,
        ),
        state=state,
        advice=advice,
    )


def _state(phone: _Listed) -> tuple[DeviceState, str]:
    if phone.pairing_state == "unsupported":
        return "offline", "devicectl cannot drive it. Update it to iOS 17 or later."
    if phone.pairing_state != "paired":
        return (
            "unauthorized",
            "It is not paired with this Mac. Unlock it, plug it in and tap Trust.",
        )
    if phone.connection_state == "unavailable":
        return "offline", "It is paired, but not connected. Switch it on and check its cable."
    if "disabled" in phone.developer_mode:
        return "unauthorized", "Developer Mode is off. Turn it on in Settings > Privacy & Security."
    return "ready", ""
