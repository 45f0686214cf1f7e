import shutil
import subprocess
from pathlib import Path

import pytest

from tests.rig.needs import need

SOURCE = """#include <stdlib.h>
int main(int argc, char **argv) {
    volatile char *bytes = malloc(8);
    bytes[atoi(argv[1])] = 1;
    return 0;
}
"""


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """A test's fields for a program that writes to byte N of eight."""
    need(shutil.which("gcc"), "gcc is not installed")
    runtime = Path(
        subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    )
    need(runtime.is_absolute(), "gcc has no libasan")
    program = tmp_path_factory.mktemp("asan") / "poke"
    subprocess.run(
        ["gcc", "-fsanitize=address", "-x", "c", "-o", program, "-"],
        input=SOURCE,
        text=True,
        check=True,
    )
    return {"asan": str(runtime), "files": {"poke": str(program)}}


def test_a_clean_run_preloads_the_given_runtime_and_is_marked(run, host, sanitized):
    job = run(host, "{files.poke} 7 && grep -m1 -o 'job/libasan.so' /proc/self/maps", **sanitized)
    assert "job/libasan.so" in job.lines
    assert job.conditions["asan"] is True


def test_the_report_is_the_jobs_error_even_if_the_status_is_lost(run, host, sanitized):
    job = run(host, "{files.poke} 8 || true", status="USER_ERROR", **sanitized)
    assert "ERROR: AddressSanitizer: heap-buffer-overflow" in job.outcome.error
    assert "SUMMARY: AddressSanitizer" in job.outcome.error


def test_the_report_comes_back_from_a_phone(run, phone, sanitized):
    assert (
        "heap-buffer-overflow"
        in run(phone.lab, "{files.poke} 8", status="USER_ERROR", **sanitized).outcome.error
    )


def test_a_runtime_that_cannot_be_loaded_is_not_a_clean_run(run, host, tmp_path):
    (tmp_path / "asan.so").write_text("not a library")
    job = run(host, "/bin/true", asan="asan.so", status="USER_ERROR")
    assert "asan.so could not be preloaded" in job.outcome.error
