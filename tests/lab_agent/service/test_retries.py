from types import SimpleNamespace

import pytest

from lab_agent.service import retries
from lab_agent.service.retries import Backoff, retrying
from lab_agent.service.server_api import ServerFault, Unreachable


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that were taken, on a clock that only they move."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken))
    monkeypatch.setattr(retries, "time", clock)
    return taken


def fail_with(error):
    def call():
        raise error

    return call


def test_pauses_grow_with_the_outage_until_patience_runs_out(pauses):
    heard = []
    with pytest.raises(Unreachable, match="away"):
        retrying(fail_with(Unreachable("away")), 60, heard.append)
    assert len(heard) == 1
    assert pauses == sorted(pauses)
    assert (pauses[0], pauses[-1]) == (0.25, 2)
    assert 60 < sum(pauses) <= 62


def test_a_fault_that_would_recur_is_not_retried(pauses):
    with pytest.raises(ServerFault):
        retrying(fail_with(ServerFault("broken")), 60)
    assert not pauses


def test_a_success_restores_the_whole_patience(pauses):
    backoff = Backoff(patience=10)
    backoff.failed(Unreachable())
    pauses.append(100)
    backoff.succeeded()
    assert backoff.failed(Unreachable()) == 0.25
