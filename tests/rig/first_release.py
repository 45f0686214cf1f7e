"""The tables of the first release, empty, for what their migrations must do with rows."""

from django.db.migrations.loader import MigrationLoader

from benchmark.operations.backup import schema


def make_tables():
    """Drops the tables that there are. Gives the old models by name."""
    loader = MigrationLoader(None)
    ours = ("benchmark", "faipep")
    first = [
        node for node in loader.graph.nodes if node[0] not in ours or node[1] == "0001_initial"
    ]
    schema.rebuild(schema.tables(schema.applied(), "The database"), first)
    return {model.__name__: model for model in schema.tables(first, "The first release").values()}
