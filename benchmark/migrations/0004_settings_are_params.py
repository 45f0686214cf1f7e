"""Parts the points of a series that did different work, by their settings and shapes."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.utils import CursorWrapper
from django.db.models import CharField, Q, Value
from django.db.models.functions import Cast, Concat

from benchmark.migrations._digests import SHARED, Row, digest, params_as_sent

# The params and the inputs of each kind of work, by its number.
Works = dict[int, tuple[Row, str]]

_OF_MEASURING = (
    *("iter", "warmup", "launches", "timeout", "operators"),
    *("energy", "counters", "pin", "fixed_clocks", "python", "program"),
)
_SHELL_PIECES = ("command_args", "arguments", "pep_extra_args")
_SETTING = re.compile(r"(?:^| )(\w[\w.-]*)=")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w[\w.-]*)\}")
_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{0,9}$")
_SHAPE = re.compile(r"\[[\d, ]*\]")
_AT_ONCE = 5000


def part_series(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    Series = apps.get_model("benchmark", "Series")
    with editor.connection.cursor() as cursor:
        if editor.connection.vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
            # Earlier migrations have rewritten both, and query plans would rest on the old sizes.
            cursor.execute("ANALYZE benchmark_result, benchmark_series")
        cursor.execute(
            "CREATE TEMPORARY TABLE batch_work (batch bigint PRIMARY KEY, kind bigint NOT NULL)"
        )
        cursor.execute(
            """CREATE TEMPORARY TABLE moves
            (series bigint, kind bigint, target bigint, PRIMARY KEY (series, kind))"""
        )
        works = _note_work(apps, cursor)
        parted = _parted(cursor, works)
        # Their digests are freed first, since one may be what another's points are to get.
        stored = _free(Series, list(parted))
        for pk, additions in parted.items():
            moves = _place(Series, stored[pk], additions)
            cursor.executemany("INSERT INTO moves VALUES (%s, %s, %s)", moves)
        _move(cursor)
        cursor.execute("DROP TABLE batch_work")
        cursor.execute("DROP TABLE moves")


def _note_work(apps: Apps, cursor: CursorWrapper) -> Works:
    """Numbers each kind of work from 1, and gives its settings and inputs."""
    Batch = apps.get_model("benchmark", "Batch")
    Job = apps.get_model("benchmark", "Job")

    @lru_cache(maxsize=64)
    def cells_of(job: int) -> list[Row]:
        return list(Job.objects.get(pk=job).plan.get("cells", []))

    # A comparison's sides are in no history, so they stay as they are.
    describes_work = Q(conditions__has_key="settings") | Q(conditions__has_key="inputs")
    batches = Batch.objects.filter(describes_work, side="")
    rows = batches.order_by("pk").values_list("pk", "job", "conditions")
    kinds: dict[tuple[str, str], int] = {}
    last = 0
    while part := list(rows.filter(pk__gt=last)[:_AT_ONCE]):
        noted = []
        for batch, job, conditions in part:
            cell = None
            if job and "settings" in conditions:
                cell = _cell_of(apps, batch, cells_of(job))
            params = json.dumps(_params(cell, conditions), sort_keys=True)
            inputs = str(conditions.get("inputs", ""))
            kind = kinds.setdefault((params, inputs), len(kinds) + 1)
            noted.append((batch, kind))
        cursor.executemany("INSERT INTO batch_work VALUES (%s, %s)", noted)
        last = part[-1][0]
    return {kind: (json.loads(params), inputs) for (params, inputs), kind in kinds.items()}


def _cell_of(apps: Apps, batch: int, cells: list[Row]) -> Row | None:
    """The cell of a job's plan that made a batch: the longest test's name that its results bear."""
    if len(cells) == 1:
        return cells[0]
    results = apps.get_model("benchmark", "Result").objects.filter(batch=batch)
    test = next(iter(results.values_list("series__identifier", flat=True)), None)
    matching = []
    for cell in cells:
        if f"{test}/".startswith(f"{cell['test'].get('identifier')}/"):
            matching.append(cell)
    return max(matching, key=lambda cell: len(cell["test"]["identifier"]), default=None)


def _params(cell: Row | None, conditions: Row) -> Row:
    """The settings that changed the work."""
    if cell:
        settings = _used_by(cell)
    else:
        settings = _without_paths(conditions)
    return {name: _typed(text) for name, text in settings.items() if name not in _OF_MEASURING}


def _used_by(cell: Row) -> dict[str, str]:
    """A plan has lost its files' locations, so it nowhere names a setting that only gave one."""
    model = cell["model"]
    test = cell["test"]
    placeholders = _PLACEHOLDER.findall(json.dumps(_without_files(cell)))
    used = {*placeholders, *_SHELL_PIECES}
    has_commands = test.get("commands") or test.get("command") or test.get("arguments")
    runtimes = {model.get("format"), model.get("framework")}
    has_recipe = not has_commands or runtimes & {"mace", "onnx-mlir"}
    settings = {}
    for name, text in cell.get("settings", {}).items():
        if name in used or (has_recipe and not _PATH.search(text)):
            settings[name] = text
    return settings


def _without_files(value: object) -> object:
    if isinstance(value, list):
        return [_without_files(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "sha256" in value or "members" in value or "location" in value:
        return None
    return {key: _without_files(item) for key, item in value.items()}


def _without_paths(conditions: Row) -> dict[str, str]:
    _, *parts = _SETTING.split(str(conditions.get("settings", "")))
    settings = zip(parts[::2], parts[1::2], strict=True)
    return {name: text for name, text in settings if len(name) <= 200 and not _PATH.search(text)}


def _typed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        is_number = isinstance(value, int) or (isinstance(value, float) and abs(value) <= 1e100)
        if is_number and json.dumps(value) == text:
            return value
    return text


def _parted(cursor: CursorWrapper, works: Works) -> dict[int, dict[int, Row]]:
    """For each series that changes, the params that each kind of work gains, commonest first."""
    cursor.execute(
        """SELECT series_id, COALESCE(kind, 0), COUNT(*)
        FROM benchmark_result LEFT JOIN batch_work ON batch = batch_id
        GROUP BY 1, 2 ORDER BY 1, MAX(id) DESC"""
    )
    parted = {}
    for series, rows in groupby(cursor.fetchall(), itemgetter(0)):
        counts = Counter({kind: count for _, kind, count in rows})
        additions = _additions(counts, works)
        if any(additions.values()):
            parted[series] = {kind: additions[kind] for kind, _ in counts.most_common()}
    return parted


def _additions(newest_first: Iterable[int], works: Works) -> dict[int, Row]:
    additions = {}
    newest_shapes: dict[str, list[str]] = {}
    for kind in newest_first:
        params, inputs = works.get(kind, ({}, ""))
        shapes = _SHAPE.findall(inputs)
        # Shapes that came from a spec or a file have no name. The newest go on without one.
        if shapes and newest_shapes.setdefault(json.dumps(params), shapes) != shapes:
            params = params | {"inputs": inputs}
        additions[kind] = params
    return additions


def _free(Series: Any, ids: list[int]) -> dict[int, Row]:
    stored: dict[int, Row] = {}
    for start in range(0, len(ids), 500):
        rows = Series.objects.filter(pk__in=ids[start : start + 500])
        stored |= {row["id"]: row for row in rows.values()}
        rows.update(digest=Concat(Value("parted "), Cast("id", CharField())))
    return stored


def _place(Series: Any, series: Row, additions: dict[int, Row]) -> list[tuple[int, int, int]]:
    """Finds or makes each kind's series. The first keeps the number, which people's links hold."""
    shared = [series[name] for name in SHARED]
    own = params_as_sent(shared, series)
    number = series["id"]
    moves = []
    for kind, added in additions.items():
        params = added | own
        if len(params) > 100:
            params = own
        fields = series | {"id": number, "params": params, "digest": digest(shared, series, params)}
        target = Series.objects.filter(digest=fields["digest"]).first()
        if not target:
            target = Series(**fields)
            target.save()
            number = None
        moves.append((series["id"], kind, target.pk))
    return moves


def _move(cursor: CursorWrapper) -> None:
    """Kind 0 stands for every batch that has none."""
    cursor.execute(
        """UPDATE benchmark_result SET series_id = (
            SELECT target FROM moves WHERE series = series_id
            AND kind = COALESCE((SELECT kind FROM batch_work WHERE batch = batch_id), 0)
        ) WHERE series_id IN (SELECT series FROM moves)"""
    )
    cursor.execute(
        """UPDATE benchmark_alert SET series_id = COALESCE(
            (SELECT series_id FROM benchmark_result WHERE id = result_id),
            (SELECT MIN(target) FROM moves WHERE series = series_id)
        ) WHERE series_id IN (SELECT series FROM moves)"""
    )
    cursor.execute(
        """DELETE FROM benchmark_series
        WHERE id IN (SELECT series FROM moves EXCEPT SELECT target FROM moves)"""
    )


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0003_series_better")]

    operations = [migrations.RunPython(part_series)]
