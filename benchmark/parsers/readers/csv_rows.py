"""The rows of a tool's CSV, as the tool wrote it or a spreadsheet saved it, amid other output."""

import csv
import re
from collections.abc import Iterator

from benchmark.parsers.findings import Findings
from benchmark.parsers.log import Log


def csv_rows(log: Log, found: Findings, column: str) -> Iterator[dict[str, str]]:
    """Each row by its columns, under every header that has `column`."""
    header = re.compile(rf'(?:^|[,;\t"] ?){column}"?([,;\t])')
    columns: list[str] = []
    separator = ","
    for line in log.lines():
        is_header = None
        # JSON may name the column too, as a key.
        if column in line and '": ' not in line:
            is_header = header.search(line)
        if is_header:
            separator = is_header[1]
        elif not (columns and _looks_like_row(line, separator, len(columns))):
            continue
        try:
            reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            cells = [cell.strip() for cell in next(reader)]
            if is_header:
                columns = cells
            elif any(cells):
                yield dict(zip(columns, cells, strict=True))
        except (ValueError, csv.Error):
            found.skip(line)


def _looks_like_row(line: str, separator: str, width: int) -> bool:
    return line.startswith('"') or line.count(separator) >= width - 1
