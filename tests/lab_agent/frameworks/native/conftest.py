import platform
import shutil
import subprocess
import sys

import pytest

from lab_agent.frameworks.native import runner_for
from tests.lab_agent.frameworks.native.launches import SOURCE, Runner
from tests.rig.needs import need

# The runner frees nothing that it allocates once, and some tests ask for too much on purpose.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1"}


@pytest.fixture(scope="session")
def sanitized_program(tmp_path_factory):
    need(shutil.which("gcc"), "gcc is not installed")
    program = tmp_path_factory.mktemp("sanitized") / "ailab-runner"
    command = ["gcc", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-Werror"]
    command += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run([*command, *SOURCE.glob("*.c"), "-o", program], check=True)
    return program


@pytest.fixture
def shipped(tmp_path):
    need(sys.platform == "linux", "these tests read /proc and build ELF libraries")
    return Runner([runner_for("Linux", platform.machine())], tmp_path)


@pytest.fixture(params=["shipped", "sanitized"])
def runner(request, shipped):
    if request.param == "shipped":
        return shipped
    program = request.getfixturevalue("sanitized_program")
    return Runner([program], shipped.folder, env=SANITIZER_OPTIONS)
