"""Gives every refusal one shape of JSON body."""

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
from benchmark.exceptions import Refusal
from benchmark.jobs import leases
from benchmark.storage import StorageAway

logger = logging.getLogger(__name__)

_FAULT = (
    "The server met a fault in ailab itself ({}), so trying again will not help. "
    "The server's log has the details to report."
)


def as_problem(error: Exception, context: object) -> Response:
    """4xx where the request is at fault, 503 for what may pass, and 500 for a fault of ours."""
    if isinstance(error, Refusal):
        return _problem(error.http_status, str(error), error.code)
    if isinstance(error, RequestDataTooBig):
        return _problem(
            413,
            f"A request's body may have {limits.BODY_BYTES >> 20} MiB at most. Send smaller batches.",
        )
    if isinstance(error, ValidationError):
        return _problem(400, explain(error))
    if isinstance(error, UserError | SuspiciousOperation | UnreadablePostError):
        return _problem(400, str(error))
    if isinstance(error, APIException):
        answer = _problem(error.status_code, str(error.detail))
        if challenge := getattr(error, "auth_header", None):
            answer["WWW-Authenticate"] = challenge
        return answer
    if isinstance(error, StorageAway):
        logger.error("%s", error)
        return _problem(
            503, "The server's file storage is away or full. Its log says why. Try again."
        )
    if outages.is_outage(error):
        leases.note_failure(error)
        logger.error("A request could not be served: %s", error)
        return _problem(503, f"{outages.MESSAGE} Send the same request again.")
    logger.error("A request met a fault of the server's own.", exc_info=error)
    return _problem(500, _FAULT.format(type(error).__name__))


def _problem(status: int, message: str, code: str = "") -> Response:
    return Response(
        Problem(error=message.encode(errors="replace").decode(), code=code).model_dump(),
        status=status,
    )
