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
from benchmark.curation import deleting, runs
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


class _OfRuns(_ReadOnly):
    """Deletes as `ailab delete` does, so that the deletion is recorded and alerts are put right."""

    def run_of(self, record: Any) -> runs.Run:
        raise NotImplementedError

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What the confirmation shows: the things that go, and those that stand in the way."""
        going = []
        in_the_way = []
        for record in objs:
            going.append(f"{record}: {self.run_of(record).contents()}")
            in_the_way += self.obstacles(record)
        return going, {self.opts.verbose_name_plural: len(going)}, set(), in_the_way

    def obstacles(self, record: Any) -> list[str]:
        running = queue.live_attempts().filter(job__in=self.run_of(record).jobs)
        jobs = running.values_list("job", flat=True)
        return [f"Job {job}, which is running. Cancel it, or wait for it." for job in jobs]

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        run = self.run_of(obj)
        queue.cancel(run.jobs, _actor(request))
        deleting.delete(run, _actor(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for record in list(queryset):
            self.delete_model(request, record)


def _actor(request: HttpRequest) -> Actor:
    return Actor(request.user.get_username(), is_admin=True)


@admin.register(Submission)
class SubmissionAdmin(_OfRuns):
    list_display = ["user_identifier", "user", "created_at"]

    def run_of(self, record: Submission) -> runs.Run:
        return runs.of_submission(record.user_identifier)

    def delete_model(self, request: HttpRequest, obj: Submission) -> None:
        """Only here does its row go too, which frees its identifier."""
        super().delete_model(request, obj)
        obj.delete()


@admin.register(Batch)
class BatchAdmin(_OfRuns):
    list_display = ["id", "user_identifier", "user", "commit", "time"]

    def run_of(self, record: Batch) -> runs.Run:
        return runs.of_batch(record)

    def obstacles(self, record: Batch) -> list[str]:
        """A job would go on saying that it had measured, and a repeat of it would pass a gate."""
        if not record.job_id:
            return []
        return [f"Job {record.job_id}, which measured it. Delete the job instead."]


@admin.register(Job)
class JobAdmin(_OfRuns):
    list_display = ["id", "submission", "name", "kind", "status", "user", "priority", "queued_at"]
    list_filter = ["status"]
    search_fields = ["name", "=submission__user_identifier"]
    actions = ["cancel"]

    def run_of(self, record: Job) -> runs.Run:
        return runs.of_job(record)

    @admin.action(description="Cancel the selected jobs", permissions=["delete"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = queue.cancel(jobs, _actor(request))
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
    Series, _ReadOnly, list_display=["net_name", "identifier", "type", "metric", "unit", "device"]
)
