"""Turns every exception of the API into a status and one shape of JSON body."""

import logging

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import UnreadablePostError
from pydantic import ValidationError
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from benchmark.core import limits
from benchmark.core.errors import UserError, explain
from benchmark.core.protocol.client_messages import Problem
from benchmark.db import outages
from benchmark.exceptions import RequestError
from benchmark.jobs import leases
from benchmark.storage import StorageUnavailable

logger = logging.getLogger(__name__)

_TOO_LARGE = (
    f"A request's body may have {limits.BODY_BYTES >> 20} MiB at most. Send smaller batches."
)
_STORAGE_UNAVAILABLE = "The server's file storage is away or full. Its log says why. Try again."
_FAULT = (
    "The server met a fault in ailab itself ({}), so trying again will not help. "
    "The server's log has the details to report."
)


def as_problem(error: Exception, context: object) -> Response:
    """4xx where the request is at fault, 503 for what may pass, and 500 for a fault of ours."""
    if isinstance(error, RequestError):
        return _problem(error.http_status, str(error), error.code)
    if isinstance(error, RequestDataTooBig):
        return _problem(413, _TOO_LARGE)
    if isinstance(error, ValidationError):
        return _problem(400, explain(error))
    if isinstance(error, UserError | SuspiciousOperation | UnreadablePostError):
        return _problem(400, str(error))
    if isinstance(error, APIException):
        answer = _problem(error.status_code, str(error.detail))
        challenge = getattr(error, "auth_header", None)
        if challenge:
            answer["WWW-Authenticate"] = challenge
        return answer
    if isinstance(error, StorageUnavailable):
        logger.error("%s", error)
        return _problem(503, _STORAGE_UNAVAILABLE)
    if outages.is_outage(error):
        leases.note_failure(error)
        logger.error("A request could not be served: %s", error)
        return _problem(503, f"{outages.MESSAGE} Send the same request again.")
    logger.error("A request met a fault of the server's own.", exc_info=error)
    return _problem(500, _FAULT.format(type(error).__name__))


def _problem(status: int, message: str, code: str = "") -> Response:
    # A message may quote the request, whose JSON can hold halves of surrogate pairs.
    encodable = message.encode(errors="replace").decode()
    return Response(Problem(error=encodable, code=code).model_dump(), status=status)
