import math

import pytest

from ailab.client.verdicts import CompareReport
from ailab.commits.bisecting import bisect_commits
from benchmark.core.errors import LabError
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.intervals import judge_pairs
from benchmark.core.verdicts.rules import Rule


def bisect(levels, noise=0.0, jobs=()):
    """Commits are named by their place among `levels`."""

    def compare(control, treatment):
        after = [levels[int(treatment)] * (1 + noise * (-1) ** pair) for pair in range(10)]
        judgement = judge_pairs([levels[int(control)]] * 10, after, 0.001, Rule())
        found = Comparison(metric="latency", unit="us", primary=True, **dict(judgement))
        return CompareReport(user_identifier="1", result_url=None, jobs=jobs, comparisons=[found])

    return bisect_commits("0", [str(number) for number in range(1, len(levels))], compare)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_every_place_is_found_in_few_steps_even_where_unchanged_code_is_inconclusive(noise):
    for first in range(1, 20):
        found = bisect([100] * first + [130] * (20 - first), noise)
        assert (found.first_slow, found.confirmed) == (str(first), True)
        assert len(found.steps) <= math.ceil(math.log2(19)) + 2


def test_a_commit_that_may_hold_the_slowdown_is_not_called_good():
    assert bisect([100, 100, 104, 112], noise=0.05).suspects == ["2", "3"]


def test_small_steps_that_add_up_are_not_confirmed():
    found = bisect([100, 100.9, 101.8, 102.7, 103.6])
    assert (found.first_slow, found.confirmed) == ("3", False)


def test_the_labs_fault_marks_no_commit():
    with pytest.raises(LabError, match="unplugged"):
        bisect(
            [100, 130],
            jobs=[JobReport(id=1, name="net", device="pixel", status="FAILED", error="unplugged")],
        )


def test_a_bad_commit_that_is_undecided_is_not_called_good():
    found = bisect([100, 101], noise=0.05)
    assert (found.suspects, found.steps[0].mark) == ([], "skipped")
