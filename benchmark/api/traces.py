"""Timelines, as a file that Perfetto opens."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from pydantic import Field
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint, documented
from benchmark.core.errors import UserError
from benchmark.core.fields import Count, Identifier, Message
from benchmark.core.results.trace_events import trace_file
from benchmark.results.query.timelines import traced_launches


class TraceQuery(Message):
    job: Count | None = Field(None, description="A job's number")
    user_identifier: Identifier | None = Field(None, description="A submission's identifier")
    result: Count | None = Field(None, description="A result's id")


class Trace(Endpoint):
    @documented("export_trace", OpenApiTypes.OBJECT, query=TraceQuery)
    def get(self, request: Request) -> StreamingHttpResponse:
        """The timelines of a job, a submission or a result, in the Trace Event Format."""
        asked = self.parameters(TraceQuery)
        if asked == TraceQuery():
            raise UserError("Give job, user_identifier or result.")
        identifier = asked.user_identifier and self.identifier(asked.user_identifier)
        launches = traced_launches(asked.job, identifier, asked.result)
        return StreamingHttpResponse(trace_file(launches), content_type="application/json")
