"""What a job is to run."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from benchmark.core import limits
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import field_path
from benchmark.core.fields import Message
from benchmark.core.results.batch import Revision
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.node import Location
from benchmark.core.verdicts.rules import ACCURACY_MARGIN, MARGIN, Margins
from benchmark.core.verdicts.stopping import MOST_PAIRS

USUAL_PAIRS = 40
USUAL_SECONDS = 180
_HOUR = 3600.0
_YEAR = 365 * 86400


class CompareOptions(Message):
    """With neither limit, a test gets USUAL_SECONDS, or USUAL_PAIRS if they take longer."""

    margin: float = Field(
        MARGIN, gt=0, lt=10, description="The smallest change that matters, as a fraction"
    )
    accuracy_margin: float = Field(
        ACCURACY_MARGIN, gt=0, lt=10, description="The same, where an accuracy gates"
    )
    max_pairs: int | None = Field(None, ge=1, le=MOST_PAIRS)
    max_time: float | None = Field(None, gt=0, le=30 * 86400, description="Seconds for each test")
    undecided_passes: bool = False
    min_similarity: float | None = Field(None, ge=-1, le=1, description="Of the two sides' outputs")
    measure_identical: bool = Field(
        False, description="Run sides that have the same bytes and settings too"
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Of the coin that orders each pair")
    family: int = Field(
        1, ge=1, le=10**7, description="How many comparisons of one command share the error rate"
    )

    @property
    def margins(self) -> Margins:
        return Margins(self.margin, self.accuracy_margin)

    def is_spent(self, pairs: int, seconds: float) -> bool:
        """Whether the last pair has been launched, given how many there were and what they took."""
        if pairs >= (self.max_pairs or MOST_PAIRS):
            return True
        after_one_more = seconds + seconds / pairs
        if self.max_time:
            return after_one_more > self.max_time
        if self.max_pairs:
            return False
        return pairs >= USUAL_PAIRS and after_one_more > USUAL_SECONDS


class Plan(Message):
    """Cells whose files are known by hash, or by URL.

    With `control`, each cell is compared with its twin there.
    """

    cells: list[Cell] = Field(min_length=1, max_length=limits.CELLS_PER_JOB)
    control: list[Cell] = Field(default_factory=list, max_length=limits.CELLS_PER_JOB)
    compare: CompareOptions | None = None
    control_revision: Revision | None = Field(
        None,
        description="The control's commit, where it is known. The submission's is the treatment's",
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        control_cells = len(self.cells) if self.compare else 0
        if len(self.control) != control_cells:
            raise ValueError("a comparison needs its options, and one control cell for each cell")
        for at, entry in self._file_entries():
            is_uploaded = entry.sha256 or entry.members is not None
            if not (is_uploaded or entry.is_generated or is_url(entry.location)):
                raise ValueError(
                    f"{field_path(at)} has no sha256. Upload the file, and name it by its hash"
                )
        return self

    def _file_entries(self) -> Iterator[tuple[Location, FileEntry]]:
        for cell in self.cells + self.control:
            yield from cell.files()

    @property
    def name(self) -> str:
        return self.cells[0].model.name

    def files(self) -> dict[str, str]:
        """The name of each file that the job needs, by its hash."""
        names = {}
        for _, entry in self._file_entries():
            own_name = entry.given_as if entry.sha256 else ""
            for name, sha256 in entry.contents.items():
                names[sha256] = own_name or name
        return names

    def unmet_by(self, device: DeviceInfo) -> str | None:
        """Why the device cannot run this plan, if it cannot."""
        for cell in self.cells + self.control:
            reason = cell.unmet_by(device)
            if reason:
                return reason
        return None

    def time_limit(self) -> float:
        """Seconds past which the server gives up on an agent that heartbeats but never finishes.

        The agent enforces each command's own time-out. This only has to be longer than all of them
        together.
        """
        total = _HOUR
        for cell in self.cells + self.control:
            launches = cell.launches + 1
            if self.compare:
                # Rehearsals, dropped pairs and profiled pairs are never more than twice the rest.
                launches = 3 * (self.compare.max_pairs or USUAL_PAIRS) + 3
                total += self.compare.max_time or USUAL_SECONDS
            total += (_longest_launch(cell) + cell.model.cooldown) * launches
        return min(total, _YEAR)


def _longest_launch(cell: Cell) -> float:
    """In seconds, with two commands and an hour to spare."""
    args = cell.platform_args
    commands = len(cell.commands) + 2
    for section in cell.host_commands:
        commands += len(section.own_commands)
    tries = commands * args.retry
    return tries * (cell.timeout + args.retry_sleep) + args.sleep_before_run + _HOUR
