"""What a page costs the database follows what it shows, and not how much the lab has stored."""

from contextlib import contextmanager
from typing import NamedTuple

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.load.seeding import seed

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps")


class Cost(NamedTuple):
    queries: int
    # Of SQLite's virtual machine, in hundreds.
    steps: int


@contextmanager
def seeded(results, **shape):
    with transaction.atomic():
        yield vars(seed(results, **shape))
        transaction.set_rollback(True)


def cost_of(reader, path):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    try:
        with CaptureQueriesContext(connection) as queries:
            assert reader.get(f"/benchmark/{path}").status_code == 200
    finally:
        connection.connection.set_progress_handler(None, 0)
    return Cost(len(queries), len(steps))


def costs(reader, paths, results, **shape):
    with seeded(results, **shape) as values:
        return {path: cost_of(reader, path.format(**values)) for path in paths}


def assert_alike(small, large):
    for path, cost in large.items():
        assert cost.queries <= small[path].queries, path
        assert cost.steps <= 1.3 * small[path].steps, path


def test_a_longer_history_costs_no_more(reader):
    paths = [
        "visualize",
        "visualize?user_identifier={user_identifier}",
        "overview",
        "overview?branch=main",
    ]
    small = costs(reader, paths, 12_000, metrics=3)
    assert_alike(small, costs(reader, paths, 48_000, metrics=3))


def test_metrics_that_are_not_shown_cost_next_to_nothing(reader):
    paths = ["visualize", "overview"]
    few = costs(reader, paths, 200 * 10, metrics=10)
    assert_alike(few, costs(reader, paths, 200 * 100, metrics=100))


def test_series_that_a_filter_rules_out_are_not_walked_to_their_start(reader):
    # This user ran a fifth of the tests.
    (cost,) = costs(reader, ["visualize?user=nightly"], 48_000).values()
    steps_for_each_of_theirs = 100 * cost.steps / (48_000 / 5)
    assert steps_for_each_of_theirs < 40


def test_the_overview_asks_no_more_often_for_more_rows(reader):
    few = costs(reader, ["overview"], 20 * 3, metrics=3)
    many = costs(reader, ["overview"], 300 * 3, metrics=3)
    assert many["overview"].queries <= few["overview"].queries
