"""Tokens and roles, as Django REST framework asks for them."""

from typing import Any

from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from pydantic import ValidationError
from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from benchmark.accounts import access, tokens
from benchmark.core.fields import Message
from benchmark.models import Role, Token

_ADVICE = "Set AILAB_TOKEN to one made by `ailab token create` on the server."
NO_TOKEN = f"This needs a token. {_ADVICE}"


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Token] | None:
        secret = access.presented_token(request._request)
        view = request.parser_context["view"]
        if not secret and getattr(view, "takes_token_in_body", False):
            secret = _token_in_body(request)
        if secret is None:
            return None
        token = tokens.find(secret)
        if not token:
            raise exceptions.AuthenticationFailed(f"{tokens.why_refused(secret)} {_ADVICE}")
        return AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="ailab"'


class _Credential(Message):
    access_token: str = ""


def _token_in_body(request: Request) -> str | None:
    try:
        return _Credential.model_validate_json(request.body).access_token or None
    except ValidationError:
        return None


class HasRole(permissions.BasePermission):
    """Reading takes any token or a sign-in, unless it is open.

    Writing takes an admin's token, or one with a role among the view's `writers`.
    """

    def has_permission(self, request: Request, view: Any) -> bool:
        if request.method in permissions.SAFE_METHODS or getattr(view, "only_reads", False):
            if not _may_read(request):
                raise exceptions.NotAuthenticated(NO_TOKEN)
            return True

        token = request.auth
        if not isinstance(token, Token):
            raise exceptions.NotAuthenticated(NO_TOKEN)
        roles = [*getattr(view, "writers", ()), Role.ADMIN]
        if token.role in roles:
            return True
        self.message = (
            f"This needs a token with the role {' or '.join(roles)}, not {token.role}. "
            f"Set AILAB_TOKEN to one made by `ailab token create NAME --role {roles[0]}` "
            "on the server."
        )
        return False


def _may_read(request: Request) -> bool:
    if request.auth or access.reading_is_open(request._request):
        return True
    return get_user(request._request).is_authenticated


class _TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """drf-spectacular finds this subclass by itself, and describes tokens in the schema by it."""

    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
