"""A result as commands and the API give it: what was measured, its statistics, and where it came from."""

from datetime import datetime
from typing import Literal

from pydantic import Field, computed_field

from benchmark.core.fields import Scalar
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def statistics(self) -> dict[str, float | None]:
        """Those that the test's `statistics` asks for, which may be any percentile."""
        names = str(self.conditions.get("statistics", "")).split(",")[:100]
        ordered = sorted(self.values or ()) if any(names) else []
        asked = {name: getattr(self, name) for name in names if name in STATISTICS}
        for name in names:
            if name not in asked and PERCENTILE.fullmatch(name):
                asked[name] = percentile(ordered, float(name[1:])) if ordered else None
        return asked

    @classmethod
    def of(cls, measurement: Measurement, **origin: object) -> "Result":
        """The result of a measurement that no server has stored."""
        return cls.model_validate(
            measurement.subject_fields()
            | dict(measurement.statistics())
            | {
                name: getattr(measurement, name) or None
                for name in ("values", "launches", "info_string", "calls")
            }
            | origin
        )
