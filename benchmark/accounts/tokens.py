"""Issues, checks and revokes tokens."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from benchmark.core.errors import UserError
from benchmark.core.fields import Label
from benchmark.db import raw_sql
from benchmark.models import Token


def create(name: str, role: str, owner: User | None = None) -> str:
    """A new token. This is the only time that it is known."""
    try:
        TypeAdapter(Label).validate_python(name)
    except ValidationError:
        raise UserError("A token's name must be one line of 1 to 200 characters.") from None
    secret = f"ailab_{secrets.token_urlsafe(32)}"
    user = owner.username if owner else name
    Token.objects.create(name=name, role=role, digest=_digest(secret), owner=owner, user=user)
    return secret


def find(secret: str) -> Token | None:
    """None if the token is unknown or revoked, or if its owner is inactive or has lost its role."""
    return raw_sql.valid_token(_digest(secret))


def was_issued(secret: str) -> bool:
    return Token.objects.filter(digest=_digest(secret)).exists()


def revoke(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def _digest(secret: str) -> str:
    # A token is 256 random bits, so it needs no salt and no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
