"""Renames the model Duty to PeriodicTask."""

from django.db import migrations


def remove_old_permissions(apps, schema_editor):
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
