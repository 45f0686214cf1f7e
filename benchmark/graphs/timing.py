"""One operator's time, as a page hands it to the drawing."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from benchmark.core.fields import Message, Number
from benchmark.core.verdicts.comparison import OperatorFindings, Verdict


class Timing(Message):
    """An operator under the name that its tool reported. In a comparison, `time` is the treatment's."""

    name: str
    op_type: str = ""
    time: Annotated[Number, Field(ge=0, description="Microseconds, for all its calls in one pass")]
    verdict: Verdict | Literal["new"] | None = Field(
        None, description="`new` where the control lacks the operator"
    )
    change: Number | None = Field(None, description="Against the control, as a fraction")
    added: Number | None = Field(
        None, description="Microseconds more than the control; by default, from `change`"
    )

    @property
    def stands_out(self) -> bool:
        return self.verdict in ("slower", "faster", "new")

    @property
    def time_added(self) -> float | None:
        if self.added is not None or self.change is None or self.change <= -1:
            return self.added
        return self.time * self.change / (1 + self.change)


def with_findings(timings: Sequence[Timing], findings: OperatorFindings) -> list[Timing]:
    """The treatment's timings, with a verdict on each that explains the change or that the control lacks."""
    judged = [(found, "slower" if found.added > 0 else "faster") for found in findings.responsible]
    judged += [(found, "new") for found in findings.unmatched if found.control is None]
    changes = {
        (found.name, found.op_type): {
            "verdict": verdict,
            "change": found.change,
            "added": found.added,
        }
        for found, verdict in judged
    }
    return [
        timing.model_copy(update=changes.get((timing.name, timing.op_type))) for timing in timings
    ]
