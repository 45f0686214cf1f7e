"""Writes an archive of one moment of a lab, which goes on serving meanwhile."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from benchmark.core.errors import UserError
from benchmark.db.locks import lab_lock
from benchmark.models import StoredFile
from benchmark.operations.backup import manifest, rows, schema
from benchmark.operations.backup.manifest import Manifest, Table
from benchmark.storage import CHUNK_BYTES, store


def write_archive(output: IO[bytes]) -> Manifest:
    # While the lock is held, retention removes no file that the snapshot lists.
    with lab_lock("retention"), _snapshot():
        migrations = schema.applied()
        models = schema.backed_up(schema.tables(migrations, "The database"))
        if "benchmark_result" not in models:
            raise UserError(
                "There is no lab to back up here. "
                "Set AILAB_HOME and DATABASE_URL as the server has them."
            )
        store().check()
        with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            tables = {}
            for name in sorted(models):
                tables[name] = _add_table(archive, models[name])

            hashes = models[StoredFile._meta.db_table]._base_manager.values_list("pk", flat=True)
            lost = []
            for sha256 in hashes.iterator():
                if not _add_file(archive, sha256):
                    lost.append(sha256)

            written = Manifest(
                format=manifest.FORMAT,
                ailab=version("ailab"),
                time=timezone.now(),
                migrations=migrations,
                tables=tables,
                files=hashes.count() - len(lost),
                lost_files=lost,
            )
            archive.writestr(manifest.NAME, written.model_dump_json(indent=2))
    return written


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment throughout, and holds no writer up."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            # transaction.atomic() would take SQLite's write lock.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _add_table(archive: ZipFile, model: type[Model]) -> Table:
    count = 0
    member = archive.open(manifest.table_member(model._meta.db_table), "w", force_zip64=True)
    with io.BufferedWriter(member, CHUNK_BYTES) as buffered:
        for line in rows.dump(model):
            buffered.write(line)
            count += 1
    return Table(columns=rows.columns(model), rows=count)


def _add_file(archive: ZipFile, sha256: str) -> bool:
    """Returns whether storage had it, unchanged. It is not compressed: weights hardly shrink."""
    digest = hashlib.sha256()
    with archive.open(ZipInfo(manifest.file_member(sha256)), "w", force_zip64=True) as member:
        try:
            for chunk in store().chunks(StoredFile(sha256).storage_name):
                digest.update(chunk)
                member.write(chunk)
        except FileNotFoundError:
            return False
    return digest.hexdigest() == sha256
