"""What an archive says of itself."""

from datetime import datetime

from benchmark.core.fields import Count, Message, Sha256

NAME = "manifest.json"
# Of the archive's layout. A change of the tables is told by `migrations`, and needs no new format.
FORMAT = 1


class Versioned(Message):
    format: int


class Table(Message):
    columns: list[str]
    rows: Count


class Manifest(Versioned):
    ailab: str
    time: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: Count
    # Those that the database lists, but that were missing from storage or had changed there.
    lost_files: list[Sha256]

    def summary(self) -> str:
        jobs, results = (self.tables[f"benchmark_{name}"].rows for name in ("job", "result"))
        counts = {"job": jobs, "result": results, "file": self.files}
        return "{}, {} and {}".format(
            *(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())
        )


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(sha256: str) -> str:
    return f"files/{sha256}"
