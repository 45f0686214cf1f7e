import zipfile
from types import SimpleNamespace

import pytest

from ailab.home import home
from lab_agent.runtimes.catalog import RUNTIMES
from lab_agent.runtimes.installed import installed
from tests.rig.needs import need


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The installed libraries, packed again as an operator of an offline lab would bring them."""
    folder = tmp_path_factory.mktemp("wheels")
    for name, product in RUNTIMES.items():
        runtime = installed(name)
        need(runtime, f"{product.wheel} is not installed")
        filename = f"{product.wheel}-{runtime.version}-py3-none-manylinux_2_17_x86_64.whl"
        with zipfile.ZipFile(folder / filename, "w") as wheel:
            for library in runtime.libraries:
                wheel.write(library.path, f"{product.wheel_folder}/{library.name}")
    return list(folder.iterdir())


def attach(platform, rack, wheels):
    (home() / "runtimes").mkdir(parents=True)
    for wheel in wheels:
        (home() / "runtimes" / wheel.name).symlink_to(wheel)
    machine = rack.phone() if platform == "android" else rack.board(has_python=False)
    config = machine.config() if platform == "ssh" else None
    assert machine.device().python is None
    return SimpleNamespace(machine=machine, where={"platform": platform, "config": config})


@pytest.fixture(params=["android", "ssh"])
def device(request, rack, wheels):
    return attach(request.param, rack, wheels)


@pytest.fixture
def phone(rack, wheels):
    return attach("android", rack, wheels)
