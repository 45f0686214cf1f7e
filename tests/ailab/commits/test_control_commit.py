"""A local comparison's control is never stored under its treatment's commit."""

from dataclasses import replace
from pathlib import Path

import pytest

from ailab.client.local import run_local
from ailab.planning.comparisons import plan_comparison
from benchmark.core.results.batch import Revision
from tests.rig.scripted import write_program, write_spec


@pytest.mark.parametrize(("known", "commit"), [(Revision(commit="old"), "old"), (None, "")])
def test_a_control_keeps_its_own_commit_in_a_local_run_and_its_import(
    ailab, on_server, known, commit
):
    sides = {
        "control": Path(write_program("old", 1000)),
        "treatment": Path(write_program("new", 1500)),
    }
    work = plan_comparison(Path(write_spec()), **sides)
    plans = [plan.model_copy(update={"control_revision": known}) for plan in work.plans]
    report = run_local(replace(work, plans=plans), revision=Revision(commit="new"), out="out")
    assert {result.side: result.commit for result in report.jobs[0].results} == {
        "control": commit,
        "treatment": "new",
    }

    ailab("import", "out", "--commit", "renamed")
    stored = on_server.client.results(user_identifier=report.user_identifier)
    assert {result.side: result.commit for result in stored} == {
        "control": commit,
        "treatment": "renamed",
    }
