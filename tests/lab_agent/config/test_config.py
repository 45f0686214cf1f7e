import re

import pytest

from benchmark.core.errors import UserError
from lab_agent.config.files import load_config
from lab_agent.config.schema import RackConfig
from tests.rig.paths import ROOT

INVENTORY = """\
devices:
  rock:
    target_abis: [arm64, armhf]
    target_socs: RK3588
    models: Rock 5B
    address: rock.example
    username: bench
  010:
    address: 192.0.2.1
    username:
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="lab.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / name)

    return load


def test_a_devices_own_settings_override_its_platforms_and_tags_add_up(load):
    config = load("""
        cache_size = "1.5 GiB"
        [android]
        tags = ["usb"]
        cache_size = "2GB"
        max_wait = "1500 ms"
        min_battery = 40
        [devices.R58M]
        tags = "npu"
        min_battery = 0
        monsoon = { serial = 20019, voltage = 4.2 }
    """)
    own, other = config.settings_for("android", "R58M"), config.settings_for("android", "other")
    assert config.cache_size == 1.5 * 2**30
    assert (own.tags, own.cache_size, own.max_wait, own.min_battery) == (
        ["usb", "npu"],
        2 * 10**9,
        1.5,
        0,
    )
    assert (own.monsoon.serial, own.monsoon.voltage) == (20019, 4.2)
    assert (other.tags, other.min_battery, other.monsoon) == (["usb"], 40, None)
    assert config.settings_for("ios", "other").tags == []


def test_a_size_of_zero_needs_no_unit(load):
    assert load("[android]\ncache_size = 0").settings_for("android", "R58M").cache_size == 0


def test_a_boards_size_survives_the_inventory(load):
    load(INVENTORY, "devices.yml")
    assert (
        load('inventory = "devices.yml"\n[ssh]\ncache_size = "1 GB"').board("rock").cache_size
        == 10**9
    )


def test_the_host_is_served_only_when_it_is_named(load):
    assert RackConfig().default_platforms() == ["android"]
    assert load('host_commands = true\n[host]\nkind = "box"').default_platforms() == ["android"]
    assert load('[boards.pi]\naddress = "pi"').default_platforms() == ["android", "ssh"]
    assert load('platforms = ["host", "android"]').default_platforms() == ["android", "host"]


def test_maces_inventory_is_a_config_by_itself(load):
    config = load(INVENTORY, "devices.yml")
    rock = config.board("rock")
    assert (rock.address, rock.user, rock.model, rock.soc) == (
        "rock.example",
        "bench",
        "Rock 5B",
        "RK3588",
    )
    assert rock.abis == ["arm64", "armhf"]
    assert config.board("010").user is None


def test_an_inventory_takes_settings_from_the_config_and_paths_lie_beside_that(load, tmp_path):
    load(INVENTORY, "devices.yml")
    config = load(
        'inventory = "devices.yml"\n[ssh]\nuser = "pi"\nkey = "keys/lab"\n[devices.rock]\n'
        'tags = ["fan"]'
    )
    assert [config.board(name).user for name in config.boards] == ["bench", "pi"]
    assert (config.board("rock").key, config.board("rock").tags) == (tmp_path / "keys/lab", ["fan"])
    with pytest.raises(UserError, match=r"boards.rock is in the inventory too"):
        load('inventory = "devices.yml"\n[boards.rock]\naddress = "a"')


def test_a_file_saved_on_windows_reads_the_same(load):
    for name, text in (("lab.toml", 'name = "é"\nqueue = "q"\n'), ("devices.yml", INVENTORY)):
        assert load("\ufeff" + text.replace("\n", "\r\n"), name) == load(text, name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[boards.pi]\nadress = "a"', 'boards.pi.adress is not a field. Did you mean "address"?'),
        ("[andriod]", 'andriod is not a field. Did you mean "android"?'),
        (
            "[devices.A.monsoon]\nserial = 1\nvolts = 4",
            "devices.A.monsoon.volts is not a field. Known there: model,",
        ),
        ('[host]\nqueue = "a"', "host.queue is not a field. Put it above the first [section]."),
        ("min_battery = 3", "min_battery is not a field. Put it under [android]"),
        ("[boards.pi]", "boards.pi.address is missing"),
        ('[[boards]]\naddress = "a"', "boards: should be a mapping (it is a list)"),
        ("cache_size = 20", "cache_size: write 20 with"),
        ("[android]\ncache_size = 4", "android.cache_size: write 4 with"),
        ('cache_size = "20"', "cache_size: write '20' with"),
        ('cache_size = "1,5 GB"', "decimal point"),
        ('cache_size = "20 ms"', '"20 GB"'),
        ("cache_size = true", "cache_size: write"),
        ('\nname =\xa0"a"', "Line 2 holds a no-break space"),
        ("cache_size = 20 GB", "line 1, column 17"),
        (
            'platforms = ["andriod"]',
            'platforms[0]: "andriod" is not one of host, android, ssh, ios. Did you mean "a',
        ),
        (
            "[android]\nmin_battery = 120",
            "android.min_battery: should be less than or equal to 100",
        ),
        ('[android]\nfolder = "tmp"', "android.folder: write"),
        ('[ssh]\nkey = "~nobody-here/key"', "ssh.key:"),
        ('[devices.A]\nemulator = "qemu"', "devices.A.emulator needs the ABIs"),
        ('[devices.A]\ncharging_off = "x"', "devices.A.charging_off needs charging_on"),
        ('inventory = "none.yml"', "none.yml cannot be read: No such file"),
        ('name = "a"'.encode("utf-16"), "is not UTF-8 text"),
        (b"#" * 2**21, "larger than 1 MiB"),
        ("a = " + "[" * 5000, "very deep nesting"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_config_is_told_by_its_key(load, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "devices is missing"),
        (
            "devices:\n  a:\n    adress: x",
            'devices.a.adress is not a field. Did you mean "address"?',
        ),
        ("devices:\n  a: {address: x}\n  a: {address: y}", '"a" is there twice, again at line 3'),
        ("devices:\n  a: {address: x}\n  b:\n", "devices.b"),
        ("devices:\n\ta: 1", "not valid YAML at line 2"),
    ],
)
def test_a_bad_inventory_is_told_by_its_key(load, text, message):
    with pytest.raises(UserError, match=f"devices.yml.*{re.escape(message)}"):
        load(text, "devices.yml")


def test_the_manuals_examples_load(load):
    page = (ROOT / "docs/reference/lab-toml.md").read_text()
    for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        assert load(text, "devices.yml").boards
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert examples and all(load(text) != RackConfig() for text in examples)
