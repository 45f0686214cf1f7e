"""One operator's time, as a page hands it to the drawing."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from benchmark.core.fields import Message, Number
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import OperatorChange, OperatorFindings, Verdict


class Timing(Message):
    """An operator under the name that its tool reported.

    In a comparison, `time` is the treatment's.
    """

    name: str
    op_type: str = ""
    title: str = Field("", description="The user's words for it, if any are known")
    details: list[tuple[str, str]] = Field(default_factory=list, description="Terms and texts")
    left_unit: str = Field("", description="The accelerator that the work leaves for it, if any")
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


def format_added(microseconds: float) -> str:
    """Time that was added or saved, with its sign."""
    text = format_quantity(microseconds, "us")
    if microseconds > 0:
        return f"+{text}"
    return text


def with_findings(timings: Sequence[Timing], findings: OperatorFindings) -> list[Timing]:
    """The treatment's timings, with a verdict on each that explains the change or is new."""
    updates = {}
    for operator in findings.responsible:
        verdict = "slower" if operator.added > 0 else "faster"
        updates[operator.name, operator.op_type] = _update(operator, verdict)
    for operator in findings.unmatched:
        if operator.control is None:
            updates[operator.name, operator.op_type] = _update(operator, "new")

    judged = []
    for timing in timings:
        update = updates.get((timing.name, timing.op_type))
        judged.append(timing.model_copy(update=update))
    return judged


def _update(operator: OperatorChange, verdict: str) -> dict[str, object]:
    return {"verdict": verdict, "change": operator.change, "added": operator.added}
