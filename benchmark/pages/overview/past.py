"""The results that came before each latest one, on its device and branch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.db import dialect, fetch


@dataclass
class Past:
    """The results before one, oldest first."""

    ids: list[int] = field(default_factory=list)
    # None for a result that has no median or mean.
    values: list[float | None] = field(default_factory=list)

    @property
    def known(self) -> list[float]:
        return [value for value in self.values if value is not None]


def pasts(result_ids: Sequence[int], count: int) -> dict[int, Past]:
    """For each result, up to `count` earlier ones of its series and branch."""
    is_listed, variable = dialect.is_one_of(result_ids)
    earlier = """
        SELECT id FROM benchmark_result
        WHERE series_id = latest.series_id AND branch_key = latest.branch_key AND side = ''
        AND "time" <= latest."time" AND id <> latest.id AND NOT hidden
        AND "time" >= (SELECT MIN("time") FROM benchmark_batch WHERE branch_key = latest.branch_key)
        ORDER BY "time" DESC, id DESC LIMIT %s"""
    sql = f"""
        SELECT latest.id, past.id, COALESCE(past.p50, past.trimmed_mean, past.mean)
        FROM benchmark_result latest CROSS JOIN benchmark_result past
        WHERE latest.id {is_listed} AND past.{dialect.id_in(earlier)}
        ORDER BY past."time", past.id"""
    found: dict[int, Past] = defaultdict(Past)
    for latest_id, pk, value in fetch.rows(sql, [variable, count]):
        found[latest_id].ids.append(pk)
        found[latest_id].values.append(value)
    return found
