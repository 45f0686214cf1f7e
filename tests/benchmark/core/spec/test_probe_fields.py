import pytest
from pydantic import ValidationError

from benchmark.core.errors import explain
from benchmark.core.spec.expand import expand
from benchmark.core.spec.sections import Spec
from benchmark.core.spec.unsupported import unsupported_notes


def cells(settings=(), **test):
    return expand(
        Spec.model_validate({"model": {"name": "m"}, "tests": [{"command": "x", **test}]}),
        dict(settings),
    )


@pytest.mark.parametrize(
    ("field", "typed", "read"),
    [
        ("pin", " Big ", "big"),
        ("pin", [4, "6-7"], "4,6-7"),
        ("pin", 0, "0"),
        ("pin", None, ""),
        ("fixed_clocks", "yes", "100%"),
        ("fixed_clocks", "60 %", "60%"),
        ("energy", True, "auto"),
        ("energy", "RAPL", "rapl"),
        ("energy", "no", ""),
        ("counters", "l1, instructions", [["l1"], ["instructions"]]),
        ("counters", ["a", ["b", "c"]], [["a"], ["b", "c"]]),
        ("counters", "[l1, instructions]", [["l1"], ["instructions"]]),
        ("counters", True, [["default"]]),
    ],
)
def test_a_field_is_read_as_people_type_it(field, typed, read):
    assert getattr(cells(**{field: typed})[0].test, field) == read


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"pin": "f0"}, 'a mask as in "0xf0"'),
        ({"pin": "03"}, 'a mask as in "0xf0"'),
        ({"pin": "3-1"}, "pin: should be"),
        ({"pin": "0x0"}, "pin: should be"),
        ({"fixed_clocks": 1800}, '"60%"'),
        ({"energy": "gauge"}, "tests[0].energy: should be 'auto', 'battery'"),
        ({"counters": ["cycles; reboot"]}, "counters"),
        ({"metric": "power", "method": "monson"}, 'Did you mean "monsoon"'),
        ({"metric": "power", "voltage": 4200}, "voltage 4200 is not between"),
    ],
)
def test_a_bad_field_is_named(test, message):
    with pytest.raises(ValidationError) as caught:
        cells(**test)
    assert message in explain(caught.value)


def test_a_matrix_or_a_setting_chooses_probes():
    tests = [cell.test for cell in cells({"energy": "true"}, matrix={"pin": ["big", "little"]})]
    assert [(test.pin, test.meter) for test in tests] == [("big", "auto"), ("little", "auto")]


@pytest.mark.parametrize(
    ("test", "meter", "seconds", "volts"),
    [
        ({"collection_time": 400, "voltage": 4.2}, "auto", 400, 4.2),
        ({"method": "software"}, "battery", 300, None),
        ({"method": "monsoon_with_usb", "monsoon": {"voltage": 3.9}}, "monsoon", 180, 3.9),
    ],
)
def test_fai_peps_power_tests_are_understood(test, meter, seconds, volts):
    (cell,) = cells(metric="power", **test)
    assert (cell.test.meter, cell.test.collection_seconds, cell.test.volts) == (
        meter,
        seconds,
        volts,
    )
    assert cell.timeout > seconds
    assert unsupported_notes(cell) == []


def test_outside_a_power_test_method_is_the_authors_placeholder():
    (cell,) = cells(method="forward")
    assert (cell.value("method"), cell.test.meter) == ("forward", None)


def test_fields_that_cannot_be_honoured_are_named():
    (cell,) = cells(
        profiler={"enabled": True, "types": ["gpu"]},
        platform_args={"enable_profiling": True},
        degrade={"cpu": {"count": 2}},
        monsoon={"disable_usb": "/sys/class/power_supply/usb/device"},
    )
    named = [sentence.split('"')[1] for sentence in unsupported_notes(cell)]
    assert named == ["profiler", "enable_profiling", "degrade", "monsoon.disable_usb"]
