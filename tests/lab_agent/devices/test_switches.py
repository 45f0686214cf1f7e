import pytest

from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline, Expired
from lab_agent.devices import open_platform
from lab_agent.devices.base import DeviceError
from lab_agent.devices.switches import power_cycle, set_charging


def switched(tmp_path, **settings):
    config = RackConfig.model_validate({"host": {"hash": "a b; $c", **settings}})
    device = open_platform("host", config, tmp_path).discover(Deadline(30))[0]
    device.settings = config.settings_for("host", device.info.hash)
    return device


def test_a_switch_runs_the_operators_command_with_the_devices_names(tmp_path, monkeypatch):
    monkeypatch.setenv("STRIP_TOKEN", "secret")
    say = f'echo {{}} "$SERIAL" "$OUTLET" $STRIP_TOKEN >> {tmp_path}/said'.format
    device = switched(
        tmp_path, outlet=3, power_cycle=say("cycle"), charging_on=say("on"), charging_off=say("off")
    )
    deadline = Deadline(30)
    assert power_cycle(device, deadline)
    assert set_charging(device, False, deadline)
    assert set_charging(device, True, deadline)
    assert (tmp_path / "said").read_text().splitlines() == [
        f"{word} a b; $c 3 secret" for word in ("cycle", "off", "on")
    ]


def test_a_switch_that_is_missing_fails_or_hangs_says_so(tmp_path):
    assert not power_cycle(switched(tmp_path), Deadline(30))
    with pytest.raises(
        DeviceError, match=r"power_cycle command of lab.toml ended with exit status 3. No hub"
    ):
        power_cycle(switched(tmp_path, power_cycle="echo No hub >&2; exit 3"), Deadline(30))
    with pytest.raises(Expired):
        power_cycle(switched(tmp_path, power_cycle="sleep 900"), Deadline(0.2))
