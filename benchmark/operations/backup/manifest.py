"""What an archive says of itself."""

from datetime import datetime

from benchmark.core.fields import Count, Message, Sha256

NAME = "manifest.json"
# The version of the archive's layout. New tables need none, since `migrations` describes those.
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
        jobs = _count(self.tables["benchmark_job"].rows, "job")
        results = _count(self.tables["benchmark_result"].rows, "result")
        return f"{jobs}, {results} and {_count(self.files, 'file')}"


def _count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(sha256: str) -> str:
    return f"files/{sha256}"
