"""The tables of every app as a given set of migrations leaves them, which may be older than the code's models."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from benchmark.core.errors import UserError

Migrations = Collection[tuple[str, str]]

# State of a running lab that means nothing to a restored one. Two of these would let an archive's reader sign in.
TRANSIENT = {
    "django_session",
    "benchmark_signingkey",
    "benchmark_signinfailure",
    "benchmark_periodictask",
    # Its name in a database or an archive from before the migration 0005.
    "benchmark_duty",
    "benchmark_discardedfile",
}


def applied() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def tables(migrations: Migrations, source: str) -> dict[str, type[Model]]:
    """Each table's model, those of many-to-many fields too."""
    if not migrations:
        return {}
    loader = MigrationLoader(None)
    if unknown := sorted(set(migrations) - set(loader.graph.nodes)):
        raise UserError(
            f"{source} is from a newer ailab, with the migration {'.'.join(unknown[0])}. Upgrade this one."
        )
    models = loader.graph.make_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {
        model._meta.db_table: model
        for model in models
        if model._meta.managed and not model._meta.proxy
    }


def rebuild(present: Collection[str], migrations: Migrations) -> None:
    """Drop the tables that are present, and make those of `migrations`."""
    with connection.schema_editor() as editor:
        for table in present:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    if present:
        MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(
        [], [step for step in everything if (step[0].app_label, step[0].name) in migrations]
    )
