import pytest

from ailab import UserError, plan, plan_comparison
from tests.rig.lab import SAMPLE, write_spec


def cells(folder, command=SAMPLE, settings=None, **test):
    return plan(write_spec(folder, command, **test), settings=settings).plans[0].cells


@pytest.mark.parametrize("given", ["10min", "10 min", "600s", " 10 Minutes ", "600000ms"])
def test_a_duration_is_read_as_people_type_it(tmp_path, given):
    assert cells(tmp_path, settings={"duration": given})[0].duration == 600


def test_it_may_stand_in_a_test_its_model_or_its_matrix(tmp_path):
    assert cells(tmp_path, duration="1h")[0].duration == 3600
    assert cells(tmp_path, model={"duration": "1h"})[0].duration == 3600
    swept = cells(tmp_path, matrix={"duration": ["30s", "2min"]})
    assert [cell.duration for cell in swept] == [30, 120]
    assert cells(tmp_path)[0].duration is None


def test_time_outs_count_from_its_end(tmp_path):
    (whole,) = plan(write_spec(tmp_path, duration="8h")).plans
    assert whole.cells[0].timeout == 8 * 3600 + 300
    assert whole.time_limit() > 2 * 8 * 3600
    assert cells(tmp_path, duration="1h", timeout=20)[0].timeout == 3620


@pytest.mark.parametrize(
    "given", [10, "10", "10m", "10 MB", "-1min", "0s", "9h", "1,5h", [1], True]
)
def test_what_is_no_duration_is_refused(tmp_path, given):
    with pytest.raises(UserError, match=r"tests\[0\]: duration should be a time from 1 s to 8 h"):
        cells(tmp_path, duration=given)


@pytest.mark.parametrize("given", [5, "500ms", "long"])
def test_an_authors_own_placeholder_of_that_name_stays_theirs(tmp_path, given):
    (cell,) = cells(tmp_path, f"{SAMPLE} # --clip {{duration}}", duration=given)
    assert (cell.duration, cell.value("duration")) == (None, given)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"metric": "power"}, "cannot be given to a power test"),
        ({"launches": 101}, "up to 100 launches"),
        ({"budget": {"time_to_throttle": {"p50": "2 min"}}}, "too short to check the budget"),
        ({"budget": {"time_to_throttle": {"p50": 30}}}, "needs a unit"),
        ({"duraton": "1min"}, 'Did you mean "duration"'),
    ],
)
def test_what_cannot_work_with_it_is_refused_before_the_run(tmp_path, test, message):
    with pytest.raises(UserError, match=message):
        cells(tmp_path, duration="1min", **test)


def test_a_comparison_says_how_long_it_may_take(tmp_path):
    spec = write_spec(tmp_path, f"{SAMPLE} # {{side}}", duration="6min")
    sides = {"control_settings": {"side": "a"}, "treatment_settings": {"side": "b"}}
    assert "a test may take 8 h" in plan_comparison(spec, **sides).notes[0]
    assert not plan_comparison(spec, **sides, max_time=3600).notes
