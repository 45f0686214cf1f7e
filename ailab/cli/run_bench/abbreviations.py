"""The short names by which FAI-PEP's users know kinds of device."""

from pathlib import Path

from pydantic import TypeAdapter

from ailab.cli.run_bench.saved_flags import read_json
from ailab.planning.targets import blaming
from benchmark.core.fields import Label, Message

# Those that it knows with no --devices_config.
_BUILT_IN = {
    "D10AP-11.0.3": "iphone7-11.0.3",
    "D10AP-12.0.1": "iphone7-12.0.1",
    "D201AP-12.0.1": "iphone8-12.0.1",
    "D221AP-11.2.6": "iphonex-11.2.6",
    "MotoG3-6.0-23": "g3 moto-g3 moto-g3-23",
    "N61AP-11.3.1": "iphone6-11.3.1",
    "Nexus-4-5.1.1-22": "n4 nexus4 nexus-4 nexus-4-22",
    "Nexus-5X-7.1.1-25": "n5x nexus5x nexus-5x nexus-5x-25",
    "Nexus-6-6.0-23": "n6 nexus6 nexus-6 nexus-6-23",
    "Nexus-6P-7.1.2-25": "n6p nexus6p nexus-6p nexus-6p-25",
    "ONEPLUS-A3000-8.0.0-26": "oneplus3 oneplus-a3000-26",
    "PACM00-8.1.0-27": "oppo-r15",
    "PRO-7-Plus-7.0-24": "meizu-pro7plus meizu-pro-7-plus meizu-pro-7-plus-24",
    "Pixel-2-XL-8.1.0-27": "pixel2xl pixel-2xl pixel-2xl-26",
    "Pixel-8.0.0-26": "pixel pixel-26",
    "SAMSUNG-SM-G930A-7.0-24": "s7a galaxy-s7a sm-g930a-24",
    "SM-G930F-7.0-24": "s7f galaxy-s7f sm-g930f-24 S7Intl GalaxyS7Intl",
    "SM-G930V-7.0-24": "s7v galaxy-s7v sm-g930v-24",
    "SM-G935F-7.0-24": "s7pf galaxy-s7pf sm-g935f-24",
    "SM-G950F-7.0-24": "s8f galaxy-s8f sm-g950f-24 S8Intl GalaxyS8Intl",
    "SM-G950U-7.0-24": "sm-g950u-24 S8US GalaxyS8US",
    "SM-G950U-8.0.0-26": "s8u galaxy-s8u sm-g950u-26",
    "SM-G955U-7.0-24": "s8pu galaxy-s8pu sm-g955u-24 S8+US GalaxyS8+US",
    "SM-G960F-8.0.0-26": "s9f galaxy-s9f sm-g960f-26",
    "SM-G960U-8.0.0-26": "s9u galaxy-s9u sm-g960u-26",
    "XT1068-6.0-23": "g2 moto-g2 moto-g2-23",
}


class _Kind(Message):
    abbr: list[Label] = []


def read_abbreviations(config: Path | None) -> dict[str, str]:
    """The kind that each short name stands for. A --devices_config replaces the built-in ones."""
    kinds: dict[str, str] = {}
    if not config:
        for kind, short_names in _BUILT_IN.items():
            kinds |= dict.fromkeys(short_names.split(), kind)
        return kinds
    with blaming(config):
        entries = TypeAdapter(dict[Label, _Kind]).validate_python(read_json(config))
    for kind, entry in entries.items():
        kinds |= dict.fromkeys(entry.abbr, kind)
    return kinds
