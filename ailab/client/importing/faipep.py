"""Reads FAI-PEP's old results as the rows that its reporter would have sent."""

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import ijson
from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.errors import UserError, explain
from benchmark.faipep.rows import STATISTICS, Names, Row, Vectors
from benchmark.faipep.series import Series

_DUMP_START = re.compile(r'\s*\[\s*\{\s*"(model|pk|fields)"')
_TIMES = ("time", "commit_time", "control_commit_time")
_NUMBERS = (*_TIMES, "num_runs", *STATISTICS, *(f"control_{name}" for name in STATISTICS))
# The server stores a request in one transaction, during which others wait to write.
_REPORTS_PER_REQUEST, _ROWS_PER_REQUEST, _BYTES_PER_REQUEST = 25, 500, 8 * 2**20


@dataclass
class Skipped:
    """The entries that could not be read. The others are not lost for their sake."""

    count: int = 0
    first: str = ""

    @contextmanager
    def if_damaged(self, name: object) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, RecursionError, OSError) as error:
            self.count += 1
            self.first = (
                self.first
                or f"{name}: {explain(error) if isinstance(error, ValidationError) else error}"
            )

    @property
    def notes(self) -> list[str]:
        what = "entry was" if self.count == 1 else "entries were"
        return (
            [f"{self.count:,} damaged {what} skipped. The first is {self.first}"]
            if self.count
            else []
        )


def is_dump(path: Path) -> bool:
    """Whether this is what Django's dumpdata writes."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(4096)
        return bool(_DUMP_START.match(head)) and '"fields"' in head
    return False


def dumped_rows(path: Path, skipped: Skipped) -> Iterator[Row]:
    """The rows of the results table, one at a time. Other tables are passed over."""
    number = 0
    try:
        for number, item in enumerate(_items(path), start=1):
            row = None
            with skipped.if_damaged(f"entry {number:,}"):
                if str(dict(item).get("model")).endswith(".benchmarkresult"):
                    row = _dumped_row(dict(item.get("fields")))
            if row and row.normal.type:
                yield row
    except (ijson.JSONError, ValueError):
        raise UserError(
            f"{path} is cut short or is not JSON after entry {number:,}. "
            "Dump it again and repeat the import as the same user, with the same options: nothing is stored twice."
        ) from None


def reported_rows(folder: Path, skipped: Skipped) -> Iterator[Row]:
    """The rows under a --local_reporter folder, or a --simple_local_reporter one."""
    for place, below, names in os.walk(folder):
        below.sort()
        meta: dict[str, Any] = {"identifier": Path(place).absolute().name}
        entries: dict[str, Any] = {}
        with skipped.if_damaged(place):
            if "meta.txt" in names:
                meta = dict(_read(Path(place, "meta.txt")))
                for name in sorted(
                    name for name in names if name.endswith(".txt") and name != "meta.txt"
                ):
                    with skipped.if_damaged(Path(place, name)):
                        entries[name] = _read(Path(place, name))
            elif "data.txt" in names and "artifacts" not in Path(place).relative_to(folder).parts:
                entries = dict(_read(Path(place, "data.txt")))
        rows = []
        for name, entry in entries.items():
            with skipped.if_damaged(f"{name} in {place}"):
                rows += (
                    [_reported_row(meta, Series.model_validate(entry))]
                    if isinstance(entry, dict)
                    else []
                )
        yield from (row for row in rows if row.normal.type)


def bodies(rows: Iterable[Row]) -> Iterator[bytes]:
    """Bodies for store-result. A report is never split between two, so that it is known again in any later import."""
    entries: list[dict[str, str]] = []
    reports = size = 0
    for _, report in groupby(rows, key=lambda row: row.report):
        for row in report:
            entries.append({"message": row.model_dump_json(by_alias=True, exclude_unset=True)})
            size += len(entries[-1]["message"])
            if len(entries) == limits.ROWS_PER_BATCH or size > limits.BODY_BYTES / 3:
                yield _body(entries)
                entries, size = [], 0
        reports += 1
        if entries and (
            reports >= _REPORTS_PER_REQUEST
            or len(entries) >= _ROWS_PER_REQUEST
            or size >= _BYTES_PER_REQUEST
        ):
            yield _body(entries)
            entries, reports, size = [], 0, 0
    if entries:
        yield _body(entries)


def _body(entries: list[dict[str, str]]) -> bytes:
    return json.dumps({"logs": json.dumps(entries)}).encode()


def _items(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        # ijson takes only bytes, and no byte-order mark.
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        yield from ijson.items(file, "item", use_float=True)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


def _dumped_row(fields: Mapping[str, Any]) -> Row:
    vectors = {name: json.loads(fields[name]) for name in Vectors.model_fields if fields.get(name)}
    return _row({**fields, "net_name": fields.get("model")}, vectors)


def _reported_row(meta: Mapping[str, Any], series: Series) -> Row:
    own = series.model_dump(exclude_none=True)
    control = {f"control_{name}": value for name, value in own.get("control_summary", {}).items()}
    return _row(
        {**meta, "command": meta.get("command_str"), **own, **own.get("summary", {}), **control},
        own,
    )


def _row(fields: Mapping[str, Any], vectors: Mapping[str, Any]) -> Row:
    def only(names: Iterable[str]) -> dict[str, Any]:
        return {name: fields[name] for name in names if fields.get(name) is not None}

    return Row.model_validate(
        {"int": only(_NUMBERS), "normal": only(Names.model_fields), "normvector": vectors}
    )
