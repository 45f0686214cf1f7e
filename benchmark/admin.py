"""The Django admin.

Records can be read and deleted there, but they change only through the queue and ingest.
"""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from benchmark.accounts import renaming, tokens
from benchmark.accounts.access import Actor
from benchmark.jobs import fleet, queue
from benchmark.models import (
    Agent,
    Alert,
    Attempt,
    Batch,
    Change,
    Device,
    Job,
    OpenIdLink,
    Series,
    StoredFile,
    Submission,
    Token,
    Watch,
)

admin.site.site_header = admin.site.site_title = "ailab"


class _ReadOnly(admin.ModelAdmin):  # type: ignore[type-arg]
    # Counting millions of rows twice is what makes an admin page slow.
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Job)
class JobAdmin(_ReadOnly):
    list_display = ["id", "submission", "name", "kind", "status", "user", "priority", "queued_at"]
    list_filter = ["status"]
    search_fields = ["name", "=submission__user_identifier"]
    actions = ["cancel"]

    @admin.action(description="Cancel the selected jobs", permissions=["delete"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = queue.cancel(jobs, Actor(request.user.get_username(), is_admin=True))
        self.message_user(request, f"{count} cancelled.")


@admin.register(Device)
class DeviceAdmin(_ReadOnly):
    list_display = ["kind", "hash", "state", "maintenance", "agent", "queue", "last_seen"]
    list_filter = ["state", "platform", "queue"]
    actions = ["take_out", "put_back"]

    @admin.action(description="Take out for maintenance", permissions=["delete"])
    def take_out(self, request: HttpRequest, devices: QuerySet[Device]) -> None:
        fleet.take_out(devices, request.user.get_username())

    @admin.action(description="Put back into service", permissions=["delete"])
    def put_back(self, request: HttpRequest, devices: QuerySet[Device]) -> None:
        fleet.put_back(devices)


@admin.register(Token)
class TokenAdmin(_ReadOnly):
    list_display = ["name", "prefix", "role", "user", "state", "created_at", "used_at"]
    actions = ["revoke"]

    @admin.action(description="Revoke the selected tokens", permissions=["delete"])
    def revoke(self, request: HttpRequest, selected: QuerySet[Token]) -> None:
        self.message_user(request, f"{tokens.revoke(selected)} revoked.")


class _AccountForm(UserChangeForm):  # type: ignore[type-arg]
    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if name != self.initial["username"] and renaming.has_work(name):
            raise ValidationError(
                f"The lab has tokens or work of another user called {name}, "
                "and the two could not be told apart again. Choose another name."
            )
        return name


class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    form = _AccountForm

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and "username" in form.changed_data:
            renaming.move_work(form.initial["username"], obj.username)


admin.site.unregister(User)
admin.site.register(User, AccountAdmin)


@admin.register(StoredFile)
class StoredFileAdmin(_ReadOnly):
    list_display = ["sha256", "size", "wanted_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Only retention knows which are needed, and removes their bytes too."""
        return False


@admin.register(Change)
class ChangeAdmin(_ReadOnly):
    list_display = ["time", "user", "action", "user_identifier", "job", "detail"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


admin.site.register(Submission, _ReadOnly, list_display=["user_identifier", "user", "created_at"])
admin.site.register(
    Attempt, _ReadOnly, list_display=["__str__", "device", "agent", "claimed_at", "status"]
)
admin.site.register(
    Alert, _ReadOnly, list_display=["id", "kind", "cause", "title", "acknowledged_by"]
)
admin.site.register(OpenIdLink, _ReadOnly, list_display=["user", "issuer", "subject"])
admin.site.register(Watch, _ReadOnly, list_display=["__str__", "due_at", "failing"])
admin.site.register(Agent, _ReadOnly, list_display=["name", "last_seen"])
admin.site.register(
    Batch, _ReadOnly, list_display=["id", "user_identifier", "user", "commit", "time"]
)
admin.site.register(
    Series, _ReadOnly, list_display=["net_name", "identifier", "type", "metric", "unit", "device"]
)
