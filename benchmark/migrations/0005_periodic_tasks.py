"""Renames the model Duty to PeriodicTask."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def remove_old_permissions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Django makes permissions for the new name, and would leave the old ones in the admin."""
    permissions = apps.get_model("auth", "Permission").objects
    permissions.filter(content_type__app_label="benchmark", codename__endswith="_duty").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("benchmark", "0004_settings_are_params"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.RenameModel("Duty", "PeriodicTask"),
        migrations.RunPython(remove_old_permissions, migrations.RunPython.noop),
    ]
