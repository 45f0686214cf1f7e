"""A result as commands and the API give it: what was measured, its statistics and its origin."""

from datetime import datetime
from typing import Literal

from pydantic import Field, computed_field

from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Measurement, Subject
from benchmark.core.results.statistics import PERCENTILE, STATISTICS, Summary, percentile

Side = Literal["control", "treatment"]
# Empty outside a comparison.
MaybeSide = Literal["", Side]


class Result(Summary, Subject):
    """The RESULT of every `--json` document."""

    values: list[float] | None = None
    launches: list[int] | None = None
    info_string: str | None = None
    calls: int | None = None
    facts: OperatorFacts | None = None

    id: int | None = None
    time: datetime | None = None
    job: int | None = None
    user_identifier: str = ""
    user: str = ""
    commit: str = ""
    branch: str = ""
    device: str = ""
    device_hash: str = ""
    framework: str = ""
    group: str = ""
    side: MaybeSide = ""
    conditions: dict[str, Scalar] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    note: str = ""
    hidden: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def statistics(self) -> dict[str, float | None]:
        """Those that the test's `statistics` asks for, which may be any percentile."""
        names = str(self.conditions.get("statistics", "")).split(",")[:100]
        if not any(names):
            return {}
        asked = {name: getattr(self, name) for name in names if name in STATISTICS}
        ordered = sorted(self.values or ())
        for name in names:
            if name in asked or not PERCENTILE.fullmatch(name):
                continue
            asked[name] = percentile(ordered, float(name[1:])) if ordered else None
        return asked

    @classmethod
    def of(cls, measurement: Measurement, **origin: object) -> "Result":
        """The result of a measurement that no server has stored."""
        fields = measurement.subject_fields()
        fields.update(measurement.statistics())
        for name in ("values", "launches", "info_string", "calls", "facts"):
            fields[name] = getattr(measurement, name) or None
        return cls.model_validate(fields | origin)
