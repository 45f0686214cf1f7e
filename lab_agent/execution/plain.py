"""The schedule of a plain run: its launches one after another, and then one that profiles."""

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.runner import Task
from lab_agent.launch.launcher import measure
from lab_agent.launch.report import conclude_cell
from lab_agent.launch.setup import Setup
from lab_agent.launch.stage import prepare_cell
from lab_agent.probes import PROBES


def run_plain(setup: Setup) -> list[Measurement]:
    """Store the cell's results, and give them."""
    found = prepare_cell(setup)
    try:
        for _ in range(setup.cell.launches):
            found += measure(setup, Task.MEASURE, PROBES)
        if setup.can_profile:
            found += measure(setup, Task.PROFILE, PROBES)
        found += conclude_cell(setup)
    except UserError:
        setup.batch.store_incomplete(found)
        raise
    return setup.batch.store(found)
