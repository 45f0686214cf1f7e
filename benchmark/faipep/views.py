"""FAI-PEP's routes: the actions, uploads and downloads, and its body at store-result."""

import os
from functools import cached_property
from typing import Any, TypeVar

from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.http.multipartparser import MultiPartParserError
from django.urls import reverse
from pydantic import BaseModel, JsonValue
from rest_framework.request import Request

from benchmark.accounts.access import Actor, absolute_url
from benchmark.api import results
from benchmark.api.auth import HasRole
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.fields import Message
from benchmark.core.protocol.client_messages import Stored
from benchmark.core.results.batch import Batch
from benchmark.db import pool
from benchmark.faipep import adding, forms, labs, media, records, reporting, rows
from benchmark.faipep.records import Record
from benchmark.jobs import fleet, queries, queue
from benchmark.models import Agent, Role, Token
from benchmark.storage import files

M = TypeVar("M", bound=BaseModel)

_READS = ("status", "get", "list_devices")
_OF_CLIENTS = ("add", "kill")
_OF_LABS = ("claim", "run", "release", "done", "update_devices", "heartbeat", "update_log")
_ACTIONS = (*_READS, *_OF_CLIENTS, *_OF_LABS)


class Actions(Endpoint):
    schema = None
    # Every action is a POST, so who may call depends on the action.
    permission_classes = ()

    def post(self, request: Request) -> HttpResponse:
        action = self.fields.get("action", "")
        if action not in _ACTIONS:
            hint = did_you_mean(action[:50], _ACTIONS)
            hint = hint or f" Send a form whose action is one of: {', '.join(_ACTIONS)}."
            raise UserError(f'action: "{action:.50}" is not an action.{hint}')
        self._check_role(request, action)
        if isinstance(request.auth, Token):
            labs.heard_from(self._callers(action), request.auth)

        # Each action is the method of its name.
        values = getattr(self, f"_{action}")()
        if values is None:
            return JsonResponse({"status": "success"})
        return JsonResponse({"status": "success", "values": values})

    def _check_role(self, request: Request, action: str) -> None:
        self.only_reads = action in _READS
        self.writers = (Role.AGENT,) if action in _OF_LABS else (Role.USER,)
        rule = HasRole()
        if not rule.has_permission(request, self):
            self.permission_denied(request, rule.message)

    @cached_property
    def fields(self) -> dict[str, Any]:
        request = self.request._request
        if request.content_type == "multipart/form-data":
            return _multipart(request).POST.dict()
        return QueryDict(request.body).dict()

    def form(self, message: type[M]) -> M:
        return message.model_validate(self.fields)

    def _callers(self, action: str) -> QuerySet[Agent]:
        """The labs that this call may come from. Some calls name only a job."""
        if "claimer" in self.fields:
            return Agent.objects.filter(name=self.form(forms.FromLab).claimer)
        held = queue.live_attempts()
        if action == "status":
            identifier = self.form(forms.OfSubmission).identifier
            held = held.filter(job__submission__user_identifier=identifier)
        elif action in ("done", "update_log"):
            held = held.filter(job=self.form(forms.UpdateLog).id)
        return Agent.objects.filter(pk__in=held.values("agent"))

    @property
    def _server(self) -> str:
        # Not the public URL: a lab downloads programs only by http, and has its token for the name
        # that it called.
        return self.request.build_absolute_uri("/")

    @property
    def _submission(self) -> str:
        return self.identifier(self.form(forms.OfSubmission).identifier)

    def _add(self) -> None:
        adding.add(self.form(forms.Add), self.token.user)

    def _kill(self) -> None:
        submission = queries.find_submission(self._submission)
        queue.cancel(submission.jobs.all(), Actor.of_token(self.token))

    def _status(self) -> list[Record]:
        token = self.token if self.request.auth else None
        return records.statuses(self._submission, token)

    def _get(self) -> list[Record]:
        return records.full(self.form(forms.OfJobs).ids, self._server)

    def _list_devices(self) -> list[Record]:
        asked = self.form(forms.InQueue).job_queue
        devices = fleet.listed()
        if asked != "*":
            devices = devices.filter(queue=asked)
        return records.devices(devices)

    def _update_devices(self) -> None:
        labs.update_devices(self.form(forms.UpdateDevices), self.token)

    def _heartbeat(self) -> None:
        """Like every call, it has renewed the lab's leases."""
        self.form(forms.FromLab)

    def _claim(self) -> list[Record]:
        return records.claimed(labs.claim(self.form(forms.Claim), self.token), self._server)

    def _run(self) -> None:
        reporting.run(self.form(forms.OfClaimedJobs), self.token)

    def _release(self) -> None:
        reporting.release(self.form(forms.OfClaimedJobs), self.token)

    def _update_log(self) -> None:
        reporting.update_log(self.form(forms.UpdateLog), self.token)

    def _done(self) -> None:
        reporting.done(self.form(forms.Done), self.token)


class _NamelessFile(TemporaryFileUploadHandler):
    """A server that is killed in mid-upload leaves no partial file."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        os.unlink(self.file.temporary_file_path())


class Upload(Endpoint):
    schema = None
    writers = (Role.USER, Role.AGENT)

    def post(self, request: Request) -> HttpResponse:
        files.check_size(int(request.META.get("CONTENT_LENGTH") or 0))
        pool.release_connection()
        request._request.upload_handlers = [_NamelessFile(request._request)]
        sent = _multipart(request._request).FILES.get("file")
        if not sent:
            raise UserError(
                'file is missing. Send a multipart form with the file in a field named "file".'
            )
        stored = files.receive(sent.chunks())
        path = media.media_path(stored.sha256, sent.name or "")
        return JsonResponse({"status": "success", "path": path})


class Download(Endpoint):
    schema = None

    def get(self, request: Request, sha256: str, name: str) -> HttpResponseBase:
        return files.download(sha256, name)


class _Shape(Message):
    logs: JsonValue = None


class StoreResult(results.StoreResult):
    @documented("store_result", Stored, Batch)
    def post(self, request: Request) -> HttpResponse:
        """Store a batch of results, or FAI-PEP's `logs`.

        A batch or a report is stored whole or not at all, and once however often it is sent.
        """
        # The search spares an agent's large body from being parsed twice.
        if b'"logs"' not in request.body or "logs" not in self.body(_Shape).model_fields_set:
            return super().post(request)
        body = self.body(rows.Logs)
        sent = [entry.message for entry in body.logs]
        receipts = reporting.store_reports(list(rows.reports(sent)), self.token, body)
        identifiers = [receipt.user_identifier for receipt in receipts]
        path = rows.page_of(reverse("visualize"), identifiers)
        result_url = absolute_url(request._request, path)
        duplicate = bool(receipts) and all(receipt.duplicate for receipt in receipts)
        return answer(Stored(count=len(sent), duplicate=duplicate, result_url=result_url))


def _multipart(request: HttpRequest) -> HttpRequest:
    """The request, with its form read."""
    try:
        request.POST  # noqa: B018
    except MultiPartParserError as error:
        raise UserError(f"The multipart form cannot be read: {error}") from None
    return request
