"""iPhones for the stand-ins of xcrun and xcodebuild."""

import json
import os
from pathlib import Path

STANDINS = Path(__file__).with_name("standins")
UDID = "00008120-000A1B2C3D4E5F60"


def iphone(
    udid=UDID,
    *,
    pairing="paired",
    tunnel="connected",
    developer_mode="enabled",
    hardware=(),
    **more,
):
    """An iPhone 14 Pro of kind D73AP-17.6.1, as devicectl lists it."""
    return {
        "identifier": f"CORE-{udid}",
        "connectionProperties": {
            "pairingState": pairing,
            "tunnelState": tunnel,
            "transportType": "wired",
        },
        "deviceProperties": {
            "name": "Rack phone",
            "osVersionNumber": "17.6.1",
            "osBuildUpdate": "21G93",
            "developerModeStatus": developer_mode,
        },
        "hardwareProperties": {
            "udid": udid,
            "platform": "iOS",
            "reality": "physical",
            "deviceType": "iPhone",
            "marketingName": "iPhone 14 Pro",
            "productType": "iPhone15,2",
            "hardwareModel": "D73AP",
            **dict(hardware),
        },
        **more,
    }


def attach_iphones(monkeypatch, folder, *phones):
    """Put the stand-ins on the PATH, with these phones attached. Call it again to change them."""
    listing = folder / "iphones.json"
    listing.with_suffix(".new").write_text(json.dumps(phones))
    listing.with_suffix(".new").replace(listing)
    monkeypatch.setenv("STANDIN_IPHONES", str(listing))
    if not (tools := folder / "xcode").exists():
        tools.mkdir()
        for name in ("xcrun", "xcodebuild"):
            (tools / name).symlink_to(STANDINS / name)
        monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
