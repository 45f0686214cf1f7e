"""The columns by which results are filtered, sorted and shown."""

from dataclasses import dataclass
from typing import Literal

from benchmark.core.errors import UserError, did_you_mean

# The prefix that makes a matrix parameter a column, as in `params.batch`.
PARAMETER = "params."
# The same for a label, as in `label.driver`.
LABEL = "label."

Table = Literal["result", "series", "batch"]
# A quantity is in its result's unit. A derived figure follows from a latency and its batch's size.
Kind = Literal[
    "text",
    "integer",
    "number",
    "quantity",
    "derived",
    "time",
    "parameter",
    "parameters",
    "label",
    "labels",
]
# The columns whose fields have other names.
_FIELDS = {"model": "net_name", "series": "id"}


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    table: Table
    kind: Kind = "text"

    @property
    def field(self) -> str:
        """Its name in its table, and in the API."""
        if self.kind == "parameter":
            return "params"
        if self.kind == "label":
            return "labels"
        return _FIELDS.get(self.name, self.name)

    @property
    def path(self) -> str:
        """Its name as seen from a result's row."""
        if self.table == "result":
            return self.field
        return f"{self.table}__{self.field}"

    @property
    def is_sortable(self) -> bool:
        return self.field not in ("params", "labels")

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "number", "quantity", "derived")


COLUMNS = {
    column.name: column
    for column in (
        Column("time", "Time", "batch", "time"),
        Column("model", "Model", "series"),
        Column("identifier", "Test", "series"),
        Column("params", "Parameters", "series", "parameters"),
        Column("type", "Name", "series"),
        Column("op_type", "Operator type", "series"),
        Column("device", "Device", "series"),
        Column("device_hash", "Serial", "series"),
        Column("framework", "Framework", "series"),
        Column("side", "Side", "batch"),
        Column("metric", "Metric", "series"),
        Column("p50", "Median", "result", "quantity"),
        Column("mean", "Mean", "result", "quantity"),
        Column("trimmed_mean", "Trimmed mean", "result", "quantity"),
        Column("p0", "Min", "result", "quantity"),
        Column("p10", "p10", "result", "quantity"),
        Column("p90", "p90", "result", "quantity"),
        Column("p95", "p95", "result", "quantity"),
        Column("p99", "p99", "result", "quantity"),
        Column("p100", "Max", "result", "quantity"),
        Column("stdev", "Std. dev.", "result", "quantity"),
        Column("MAD", "MAD", "result", "quantity"),
        Column("items_per_second", "Items a second", "result", "derived"),
        Column("time_per_item", "Time per item", "result", "derived"),
        Column("cv", "CV", "result", "number"),
        Column("num_runs", "Samples", "result", "integer"),
        Column("calls", "Calls", "result", "integer"),
        Column("info_string", "Text", "result"),
        Column("commit", "Commit", "batch"),
        Column("commit_time", "Commit time", "batch", "time"),
        Column("branch", "Branch", "batch"),
        Column("user", "User", "batch"),
        Column("user_identifier", "Submission", "batch"),
        Column("labels", "Labels", "batch", "labels"),
        Column("note", "Note", "batch"),
        Column("job", "Job", "batch", "integer"),
        Column("command", "Command", "batch"),
        Column("group", "Group", "series"),
        Column("model_hash", "Model hash", "batch"),
        Column("scope", "Scope", "series"),
        Column("unit", "Unit", "series"),
        Column("series", "Series", "series", "integer"),
        Column("id", "Result", "result", "integer"),
    )
}
ALIASES = {"net_name": "model", "platform": "device", "platform_hash": "device_hash", "mad": "MAD"}
QUANTITIES = tuple(name for name, column in COLUMNS.items() if column.kind == "quantity")
DERIVED = tuple(name for name, column in COLUMNS.items() if column.kind == "derived")
CHARTED = (*QUANTITIES, *DERIVED)


def is_column(name: str) -> bool:
    if name.startswith((PARAMETER, LABEL)):
        return name not in (PARAMETER, LABEL)
    return name in COLUMNS or name in ALIASES


def find_column(name: str) -> Column:
    if not is_column(name):
        raise UserError(f'"{name:.80}" is not a column.{_hint(name)}')
    if name.startswith(PARAMETER):
        return Column(name, name.removeprefix(PARAMETER), "series", "parameter")
    if name.startswith(LABEL):
        return Column(name, name.removeprefix(LABEL), "batch", "label")
    return COLUMNS[ALIASES.get(name, name)]


def _hint(name: str) -> str:
    # People know a column by its title, and "median" is spelt more like "mean" than like "p50".
    by_title = {column.title.lower(): column.name for column in COLUMNS.values()}
    meant = by_title.get(name.lower(), name[:50])
    hint = did_you_mean(meant, [*COLUMNS, *ALIASES])
    return hint or f" The columns are {', '.join(COLUMNS)}, params.NAME and label.KEY."
