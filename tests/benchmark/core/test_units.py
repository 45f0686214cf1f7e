import pytest

from benchmark.core.units import format_duration


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [
        (0, "0 s"),
        (2.54, "2.5 s"),
        (59.97, "1 min"),
        (200, "3 min 20 s"),
        (600, "10 min"),
        (3600, "1 h"),
        (4200, "1 h 10 min"),
        (129_600, "1.5 d"),
    ],
)
def test_a_duration_is_shown_in_the_units_that_suit_it(seconds, shown):
    assert format_duration(seconds) == shown
