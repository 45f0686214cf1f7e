import pytest

from ailab.cli.display.output import plain
from benchmark.core.jobs.quotes import quoted_cause
from tests.rig.lab import write_spec

COMPLAIN = r"printf '\033[1;31mout of %s\033(B\033[m\n' arena >&2"
# The pause keeps the two pipes in order.
CHATTER = "sleep 0.1; seq 3000"


@pytest.mark.parametrize("ending", ["exit 3", "kill -ABRT $$"])
def test_a_crash_gives_the_end_of_stderr_though_much_output_follows(ailab, tmp_path, ending):
    spec = write_spec(tmp_path, f"{COMPLAIN}; {CHATTER}; {ending}")
    ran = ailab("run", "--local", spec, "--json", status=2)
    stdout = "".join(f"\n  {number}" for number in range(2993, 3001))
    quoted = f"\nThe end of stderr:\n  out of arena\nThe end of stdout:{stdout}"
    assert ran.json["jobs"][0]["error"].endswith(quoted)
    assert quoted in ran.err


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_cause_is_the_programs_last_line_and_not_the_shells(ailab, tmp_path, shell):
    program = tmp_path / "program.sh"
    program.write_text(f"{COMPLAIN}; {CHATTER}; sleep 0.1; kill -ABRT $$")
    wrapper = tmp_path / "wrapper.sh"
    wrapper.write_text(f"sh {program}\nexit $?")
    ran = ailab("run", "--local", write_spec(tmp_path, f"{shell} {wrapper}"), "--json", status=2)
    error = ran.json["jobs"][0]["error"]
    assert "Aborted" in error
    assert quoted_cause(error) == "out of arena"


def test_a_crash_whose_stderr_comes_last_quotes_it_once(ailab, tmp_path):
    spec = write_spec(tmp_path, f"echo loading; sleep 0.1; {COMPLAIN}; exit 3")
    ran = ailab("run", "--local", spec, status=2)
    assert "exit status 3.\n  loading\n  out of arena\n" in ran.err


def test_a_stored_colour_leaves_no_trace_in_the_terminal():
    assert plain("\x1b[1;31mred\x1b[0m") == "red"
