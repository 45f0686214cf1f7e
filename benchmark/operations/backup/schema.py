"""The tables as a given set of migrations leaves them, which may be older than the models."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from benchmark.core.errors import UserError

Migrations = Collection[tuple[str, str]]

# The state of a running lab, which means nothing to a restored one. With the first two, whoever
# reads an archive could sign in.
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
    unknown = set(migrations) - set(loader.graph.nodes)
    if unknown:
        app, name = min(unknown)
        raise UserError(
            f"{source} is from a newer ailab, with the migration {app}.{name}. Upgrade this one."
        )
    apps = loader.graph.make_state(list(migrations)).apps
    models = {}
    for model in apps.get_models(include_auto_created=True):
        if model._meta.managed and not model._meta.proxy:
            models[model._meta.db_table] = model
    return models


def backed_up(models: dict[str, type[Model]]) -> dict[str, type[Model]]:
    """Those of `tables` that an archive holds."""
    return {table: model for table, model in models.items() if table not in TRANSIENT}


def rebuild(present: Collection[str], migrations: Migrations) -> None:
    """Drop the tables that are present, and make those of `migrations`."""
    with connection.schema_editor() as editor:
        for table in present:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    if present:
        MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    plan = []
    for migration, backwards in executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if (migration.app_label, migration.name) in migrations:
            plan.append((migration, backwards))
    executor.migrate([], plan)
