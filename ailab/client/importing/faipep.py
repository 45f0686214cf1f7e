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
from benchmark.core.results.annotation import Annotation
from benchmark.faipep.rows import STATISTICS, Names, Row, Vectors
from benchmark.faipep.series import Series

_DUMP_START = re.compile(r'\s*\[\s*\{\s*"(model|pk|fields)"')
_TIMES = ("time", "commit_time", "control_commit_time")
_NUMBERS = (*_TIMES, "num_runs", *STATISTICS, *(f"control_{name}" for name in STATISTICS))
_ROWS_PER_REQUEST = 2000
_BYTES_PER_REQUEST = 8 * 2**20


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
            if not self.first:
                cause = explain(error) if isinstance(error, ValidationError) else error
                self.first = f"{name}: {cause}"

    @property
    def notes(self) -> list[str]:
        if not self.count:
            return []
        what = "entry was" if self.count == 1 else "entries were"
        return [f"{self.count:,} damaged {what} skipped. The first is {self.first}"]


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
            "Dump it again and repeat the import as the same user, with the same options: "
            "nothing is stored twice."
        ) from None


def reported_rows(folder: Path, skipped: Skipped) -> Iterator[Row]:
    """The rows under a --local_reporter folder, or a --simple_local_reporter one."""
    for place, subfolders, names in os.walk(folder):
        subfolders.sort()
        # Each stays as it is here if its file is damaged or missing.
        meta: dict[str, Any] = {"identifier": Path(place).absolute().name}
        entries: dict[str, Any] = {}
        is_artifact = "artifacts" in Path(place).relative_to(folder).parts
        with skipped.if_damaged(place):
            if "meta.txt" in names:
                meta = dict(_read(Path(place, "meta.txt")))
                entries = _read_entries(Path(place), names, skipped)
            elif "data.txt" in names and not is_artifact:
                entries = dict(_read(Path(place, "data.txt")))
        for name, entry in entries.items():
            row = None
            with skipped.if_damaged(f"{name} in {place}"):
                if isinstance(entry, dict):
                    row = _reported_row(meta, Series.model_validate(entry))
            if row and row.normal.type:
                yield row


def _read_entries(folder: Path, names: Iterable[str], skipped: Skipped) -> dict[str, Any]:
    """--local_reporter writes a file for each series, beside meta.txt."""
    entries = {}
    for name in sorted(names):
        if name.endswith(".txt") and name != "meta.txt":
            with skipped.if_damaged(folder / name):
                entries[name] = _read(folder / name)
    return entries


def bodies(rows: Iterable[Row], annotation: Annotation) -> Iterator[bytes]:
    """Bodies for store-result.

    They end between reports, so that a report is known again in any later import. Only one that
    is too large for a request is split.
    """
    entries: list[dict[str, str]] = []
    size = 0
    for _, report in groupby(rows, key=lambda row: row.report):
        for row in report:
            message = row.model_dump_json(by_alias=True, exclude_unset=True)
            entries.append({"message": message})
            size += len(message)
            if len(entries) == limits.ROWS_PER_BATCH or size > limits.BODY_BYTES / 3:
                yield _body(entries, annotation)
                entries = []
                size = 0
        is_full = len(entries) >= _ROWS_PER_REQUEST or size >= _BYTES_PER_REQUEST
        if entries and is_full:
            yield _body(entries, annotation)
            entries = []
            size = 0
    if entries:
        yield _body(entries, annotation)


def _body(entries: list[dict[str, str]], annotation: Annotation) -> bytes:
    return json.dumps({"logs": json.dumps(entries), **dict(annotation)}).encode()


def _items(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        # ijson takes only bytes, and no byte-order mark.
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        yield from ijson.items(file, "item", use_float=True)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


def _dumped_row(fields: Mapping[str, Any]) -> Row:
    vectors = {name: json.loads(fields[name]) for name in Vectors.model_fields if fields.get(name)}
    return _row({**fields, "net_name": fields.get("model")}, vectors)


def _reported_row(meta: Mapping[str, Any], series: Series) -> Row:
    own = series.model_dump(exclude_none=True)
    fields = {**meta, "command": meta.get("command_str"), **own, **own.get("summary", {})}
    for name, value in own.get("control_summary", {}).items():
        fields[f"control_{name}"] = value
    return _row(fields, own)


def _row(fields: Mapping[str, Any], vectors: Mapping[str, Any]) -> Row:
    def only(names: Iterable[str]) -> dict[str, Any]:
        return {name: fields[name] for name in names if fields.get(name) is not None}

    return Row.model_validate(
        {"int": only(_NUMBERS), "normal": only(Names.model_fields), "normvector": vectors}
    )
