"""The base of the API's views, whose bodies are the typed messages of benchmark.core."""

from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from benchmark.accounts.access import absolute_url
from benchmark.core.protocol.client_messages import Problem
from benchmark.jobs import identifiers, leases
from benchmark.models import Role, Token

M = TypeVar("M", bound=BaseModel)
F = TypeVar("F", bound=Callable[..., Any])


class _AlwaysJson(BaseContentNegotiation):
    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(
        self, request: Any, renderers: Any, format_suffix: str | None = None
    ) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    content_negotiation_class = _AlwaysJson
    # The roles, besides admin, that may write here.
    writers: tuple[Role, ...] = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        may_hold_leases = isinstance(request.auth, Token) and request.auth.role != Role.USER
        if request.method == "POST" and may_hold_leases:
            # An agent may be heard before anything else has seen that an outage is over.
            leases.extend_after_outage()

    @property
    def token(self) -> Token:
        """The caller's token, which every write has."""
        assert isinstance(self.request.auth, Token)
        return self.request.auth

    @property
    def caller(self) -> str:
        """The token's user. It is empty for a reader who has no token."""
        return self.token.user if self.request.auth else ""

    def identifier(self, name: str) -> str:
        """The identifier that the caller means by a submission's name."""
        return identifiers.meant_by(self.caller, name)

    def body(self, message: type[M]) -> M:
        return message.model_validate_json(self.request.body.removeprefix(BOM_UTF8))

    def parameters(self, message: type[M]) -> M:
        return message.model_validate(self.request.query_params.dict())

    def next_page(self, cursor: object | None) -> str | None:
        if cursor is None:
            return None
        parameters = self.request.query_params.copy()
        parameters["cursor"] = str(cursor)
        return absolute_url(self.request._request, f"{self.request.path}?{parameters.urlencode()}")


def answer(message: BaseModel, status: int = 200) -> HttpResponse:
    return HttpResponse(message.model_dump_json(), status=status, content_type="application/json")


def documented(
    name: str,
    gives: object,
    takes: object = None,
    query: type[BaseModel] | None = None,
    status: int = 200,
) -> Callable[[F], F]:
    """Describe a view's method in the OpenAPI schema."""
    parameters = _query_parameters(query) if query else []
    answers = {status: gives, "4XX": Problem, 500: Problem, 503: Problem}
    return extend_schema(name, parameters, takes, answers)


def _query_parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    schema = query.model_json_schema()
    parameters = []
    for name, field in schema["properties"].items():
        required = name in schema.get("required", ())
        description = field.get("description", "")
        parameters.append(OpenApiParameter(name, field, required=required, description=description))
    return parameters
