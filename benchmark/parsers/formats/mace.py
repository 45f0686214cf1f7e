"""MACE: the summary of `mace_run`, and the tables of its `--benchmark` and `benchmark_model`."""

import re
from dataclasses import dataclass, field

from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import NUMBER, Log
from benchmark.parsers.readers import markdown
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_SETTING = re.compile(
    r"(model name|device|omp_num_threads|num_threads|round|mace version): \[?([^\]]{1,200})", re.I
)
_LOGGED = re.compile(
    rf"(Total init|1st warm up run|Average) latency(?: \(w/o? metadata\))?: ({NUMBER}) ms"
)
_CRASH = re.compile(r"Aborted|FAILED|Segmentation fault|Bus error|Check failed")
_METRICS = {
    "init": "load_time",
    "warmup": "warmup_time",
    "run_avg": "latency",
    "Total init": "load_time",
    "1st warm up run": "warmup_time",
    "Average": "latency",
}
_RUN_TABLES = {
    "Warm Up": "warmup_time",
    "Run without statistics": "latency",
    "Run with statistics": "profiled_latency",
    "Summary of Ops' Stat": "ops_latency",
}


@dataclass
class _Run:
    """One start of the tool.

    Each list has an item a round. Times are logged to stderr, and tabled again on stdout.
    """

    began: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    logged: dict[str, list[float]] = field(default_factory=dict)
    tabled: dict[str, list[float]] = field(default_factory=dict)
    statistics: dict[str, list[Statistics]] = field(default_factory=dict)
    operators: list[OperatorTables] = field(default_factory=lambda: [OperatorTables()])

    def case(self) -> Case:
        threads = self.settings.get("num_threads") or self.settings.get("omp_num_threads")
        settings = {"runtime": self.settings.get("device"), "threads": threads, "framework": "mace"}
        return Case(net_name=self.settings.get("model name", ""), settings=pairs(settings))

    def report(self, found: Findings) -> None:
        case = self.case()
        if self.began and "latency" not in self.logged | self.tabled | self.statistics:
            found.cut_short(case.net_name)
        summaries = self._summaries()
        rounds = len(self.operators)
        for by_round in summaries.values():
            rounds = max(rounds, len(by_round))
        # Round by round, so that the results of one round get one run number.
        for number in range(rounds):
            for metric, by_round in summaries.items():
                # A step that did not run shows as -1 or 0.
                if number < len(by_round) and (by_round[number]["mean"] or 0) > 0:
                    found.summary(metric, "ms", by_round[number], case)
            if number < len(self.operators):
                self.operators[number].report(found, case)

    def _summaries(self) -> dict[str, list[Statistics]]:
        """Each metric's statistics in each round, from whichever stream has more rounds."""
        stated_runs = self.settings.get("round", "")
        summaries: dict[str, list[Statistics]] = {}
        for metric in self.tabled | self.logged:
            runs = None
            if metric == "latency" and stated_runs.isdecimal():
                runs = int(stated_runs)
            times = max(self.tabled.get(metric, []), self.logged.get(metric, []), key=len)
            summaries[metric] = [{"mean": ms, "num_runs": runs} for ms in times]
        for metric, tables in self.statistics.items():
            summaries.setdefault(metric, []).extend(tables)
        return summaries

    def begin_table(self, title: str) -> None:
        """A table of operators that the round has already had belongs to the next round."""
        if not title.startswith(("Sort by", "Stat by Op")):
            return
        last = self.operators[-1]
        if last.types or ("Run Order" in title and last.in_order):
            self.operators.append(OperatorTables())


def read(log: Log, found: Findings) -> None:
    # Restart rounds repeat one test, but summaries pasted together may be of different ones.
    found.pools_runs = log.holds("restart round 1")
    run = _Run()
    title = ""
    open_line = log.open_line()
    summary_columns: list[str] = []
    columns: list[str] = []
    for line in log.lines():
        if line == open_line and _is_cut(line):
            found.skip(line)
        elif line.startswith("|"):
            cells = [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]
            lowered = [cell.lower() for cell in cells]
            if "avg(ms)" in lowered or "avg(g/s)" in lowered:
                columns = lowered
                continue
            try:
                _read_cells(title, columns, cells, run)
            except (ValueError, KeyError):
                found.skip(line)
        elif line.endswith("run_avg"):
            summary_columns = line.split()
        elif summary_columns and line.startswith("time "):
            _read_summary(summary_columns, line.split()[1:], run, found)
        elif line == "Warm up run":
            run.began = True
        elif logged := _LOGGED.match(line):
            run.began = True
            run.logged.setdefault(_METRICS[logged[1]], []).append(float(logged[2]))
        elif setting := _SETTING.match(line):
            name = setting[1].lower()
            if name == "model name":
                run.report(found)
                run = _Run()
            run.settings[name] = setting[2]
        elif line in _RUN_TABLES or line.startswith(("Sort by", "Stat by")):
            title = line
            columns = []
            run.begin_table(title)
        elif _CRASH.search(line):
            found.fail(f"The run failed: {line}")
    run.report(found)


def _is_cut(line: str) -> bool:
    """The summary's times have three decimals."""
    return markdown.is_cut(line) or (line.startswith("time ") and line[-4] != ".")


def _read_summary(columns: list[str], cells: list[str], run: _Run, found: Findings) -> None:
    try:
        figures = [float(cell) for cell in cells]
        times = dict(zip(columns, figures, strict=True))
    except ValueError:
        found.skipped += 1
        return
    for column, ms in times.items():
        if column in _METRICS:
            run.tabled.setdefault(_METRICS[column], []).append(ms)


def _read_cells(title: str, columns: list[str], cells: list[str], run: _Run) -> None:
    if "avg(ms)" in columns:
        _read_row(title, dict(zip(columns, cells, strict=True)), run)
    elif not columns and len(cells) > 10:
        # An excerpt that begins within a table of operators.
        op_type, _start, _first, mean, *_, name = cells
        run.operators[-1].slowest.append(Row(name, op_type, float(mean), 1))


def _read_row(title: str, row: dict[str, str], run: _Run) -> None:
    mean = float(row["avg(ms)"])
    operators = run.operators[-1]
    op_type = row.get("op type") or row.get("node type", "")
    if "name" in row:
        table = operators.slowest if "Computation Time" in title else operators.in_order
        table.append(Row(row["name"], op_type, mean, 1))
    elif op_type:
        calls = int(row.get("called times") or row["count"])
        operators.types.append(Row(op_type, op_type, mean, calls))
    elif title in _RUN_TABLES:
        statistics: Statistics = {
            "num_runs": int(row["round"]),
            "mean": mean,
            "p0": float(row["min(ms)"]),
            "p100": float(row["max(ms)"]),
            "stdev": float(row["std"]) / 1000,  # This one column is in us.
        }
        run.statistics.setdefault(_RUN_TABLES[title], []).append(statistics)


FORMAT = Format(
    "mace",
    (
        "run_avg",
        "mace_run",
        "warm up run latency",
        "Sort by Run Order",
        "Stat by Op Type",
        "| curr(ms) |",
    ),
    read,
)
