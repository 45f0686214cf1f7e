"""Issues, checks and revokes tokens."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from benchmark.core.errors import UserError
from benchmark.core.fields import Label
from benchmark.db import raw_sql
from benchmark.models import Token


def create(name: str, role: str, owner: User | None = None) -> str:
    """A new token. This is the only time that it is known."""
    _check_name(name)
    secret = f"ailab_{secrets.token_urlsafe(32)}"
    user = owner.username if owner else name
    Token.objects.create(name=name, role=role, digest=_digest(secret), owner=owner, user=user)
    return secret


def create_once(name: str, role: str, owner: User) -> str:
    """Refuses a name that the owner has in use, so a form that is sent twice makes one token."""
    with transaction.atomic():
        # The lock on the owner makes two requests that come together take turns.
        User.objects.select_for_update().get(pk=owner.pk)
        _check_name(name)
        if Token.objects.filter(owner=owner, name=name, revoked_at=None).exists():
            raise UserError(
                f'You already have a token called "{name}", so no other was made. '
                "If you did not copy it, revoke it and make it again."
            )
        return create(name, role, owner)


def holder(name: str, user: str | None = None) -> str:
    """The one user whose valid tokens of this name are meant."""
    tokens = Token.objects.filter(name=name, revoked_at=None)
    users = sorted(set(tokens.values_list("user", flat=True)))
    if not users:
        raise UserError(f'No valid token is called "{name}". `ailab token list` shows them.')
    if user is None and len(users) == 1:
        return users[0]
    if user is None or user not in users:
        raise UserError(
            f'Nothing was revoked. Tokens called "{name}" belong to {", ".join(users)}. '
            "Say whose with --user."
        )
    return user


def find(secret: str) -> Token | None:
    """None if the token is unknown or revoked, or if its owner is inactive or has lost its role."""
    return raw_sql.valid_token(_digest(secret))


def was_issued(secret: str) -> bool:
    return Token.objects.filter(digest=_digest(secret)).exists()


def revoke(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def _check_name(name: str) -> None:
    try:
        TypeAdapter(Label).validate_python(name)
    except ValidationError:
        raise UserError("A token's name must be one line of 1 to 200 characters.") from None


def _digest(secret: str) -> str:
    # A token is 256 random bits, so it needs no salt and no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
