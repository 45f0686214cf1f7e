"""Fills an empty lab from an archive, in one transaction."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.models import Model

from benchmark.core.errors import UserError
from benchmark.db.locks import lab_lock
from benchmark.models import StoredFile
from benchmark.operations.backup import manifest, rows, schema
from benchmark.operations.backup.manifest import Manifest, Versioned
from benchmark.storage import CHUNK_BYTES, StorageUnavailable, files, store
from benchmark.storage.temp_files import temp_file

# What a server makes by merely starting. The archive's rows take their place.
_MADE_AT_START = schema.TRANSIENT | {"django_content_type", "auth_permission", "benchmark_token"}
# zipfile raises any of these, depending on the byte that has changed.
_UNREADABLE = (
    BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)
_UNLOADABLE = (
    KeyError,
    IndexError,
    TypeError,
    ValueError,
    ValidationError,
    DataError,
    IntegrityError,
    ProgrammingError,
)


def restore_archive(path: Path) -> Manifest:
    """Leaves the tables as they were at the time of the backup. Migrate afterwards."""
    with path.open("rb") as file, lab_lock("setup"):
        with _as_user_error(
            path, _UNREADABLE, "is damaged, or is not an archive of `ailab backup`"
        ):
            archive = ZipFile(file)
            contents = _read_manifest(archive, path)
        models = _models(contents, path)
        _check_empty()
        store().check()
        with _as_user_error(path, _UNREADABLE, "is damaged"):
            damaged = archive.testzip()
            if damaged:
                raise BadZipFile(f"{damaged} fails its checksum")
        with (
            _as_user_error(path, _UNLOADABLE, "holds data that cannot be restored"),
            _all_or_nothing() as added,
        ):
            # A server may have stored something since the first check.
            present = _check_empty(lock=True)
            schema.rebuild(present, contents.migrations)
            _load_tables(archive, contents, models)
            _load_files(archive, contents, models[StoredFile._meta.db_table], added)
    return contents


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    text = archive.read(manifest.NAME)
    archive_format = Versioned.model_validate_json(text).format
    if archive_format != manifest.FORMAT:
        raise UserError(
            f"{path} has format {archive_format}, and this ailab reads format {manifest.FORMAT}. "
            "Upgrade ailab."
        )
    return Manifest.model_validate_json(text)


def _models(contents: Manifest, path: Path) -> dict[str, type[Model]]:
    """The model of each table that the archive holds, as it was at the time of the backup."""
    models = schema.backed_up(schema.tables(contents.migrations, str(path)))
    expected = {name: rows.columns(model) for name, model in models.items()}
    found = {name: table.columns for name, table in contents.tables.items()}
    if not models or found != expected:
        raise UserError(
            f"{path} does not have the tables that its migrations make. Use ailab {contents.ailab}."
        )
    return models


def _check_empty(lock: bool = False) -> list[str]:
    """Raise unless the lab is empty. Returns the names of its tables."""
    present = schema.tables(schema.applied(), "The database")
    if lock and present and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {rows.quoted(present)}")
    for name, model in present.items():
        if name not in _MADE_AT_START and model._base_manager.exists():
            raise UserError(
                f"This lab is not empty: it has {model._meta.verbose_name_plural}. "
                "Restore with a new AILAB_HOME, or a DATABASE_URL that names a new database."
            )
    return list(present)


@contextmanager
def _all_or_nothing() -> Iterator[list[str]]:
    """A transaction, and a list for the names of files to remove from storage if it fails."""
    added: list[str] = []
    # SQLite changes tables only with its foreign key checks off, and cannot turn them off inside a
    # transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        try:
            yield added
        except BaseException:
            with suppress(StorageUnavailable):
                for name in added:
                    store().remove(name)
            raise


def _load_tables(archive: ZipFile, contents: Manifest, models: dict[str, type[Model]]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            # A foreign key that a migration added is checked at once, until the transaction ends.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    for name, model in models.items():
        member = archive.open(manifest.table_member(name))
        with io.BufferedReader(member, CHUNK_BYTES) as lines:  # type: ignore[type-var]
            rows.load(model, lines)
        count = model._base_manager.count()
        expected = contents.tables[name].rows
        if count != expected:
            raise ValueError(f"{name} has {count} of its {expected} rows")
    connection.check_constraints()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
            cursor.execute(f"ANALYZE {rows.quoted(models)}")


def _load_files(
    archive: ZipFile, contents: Manifest, stored_files: type[Model], added: list[str]
) -> None:
    lost = set(contents.lost_files)
    for sha256 in stored_files._base_manager.values_list("pk", flat=True).iterator():
        if sha256 in lost:
            continue
        with archive.open(manifest.file_member(sha256)) as member, temp_file() as path:
            read_chunk = partial(member.read, CHUNK_BYTES)
            stored = files.write(iter(read_chunk, b""), path)
            if stored.sha256 != sha256:
                raise ValueError(f"the file {sha256} has changed")
            # This may be the storage that the backup was made from, whose files must outlive a
            # failure here.
            if not store().has(stored.storage_name):
                added.append(stored.storage_name)
            store().put(stored.storage_name, path)


@contextmanager
def _as_user_error(path: Path, errors: tuple[type[Exception], ...], fault: str) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = str(error).partition("\n")[0].strip("\"'.")
        raise UserError(f"{path} {fault} ({cause}). Nothing was restored.") from None
