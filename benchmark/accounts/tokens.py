"""Issues, checks and revokes tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from benchmark.accounts import token_uses
from benchmark.core.errors import UserError
from benchmark.core.fields import Label
from benchmark.db import raw_sql
from benchmark.models import Token

# "ailab_" and six characters, which leaves 220 bits of the secret unknown.
_PREFIX_LENGTH = 12


def create(
    name: str, role: str, owner: User | None = None, lifetime: timedelta | None = None
) -> str:
    """A new token. This is the only time that it is known."""
    _check_name(name)
    secret = f"ailab_{secrets.token_urlsafe(32)}"
    token = Token(name=name, role=role, owner=owner, user=owner.username if owner else name)
    token.digest = _digest(secret)
    token.prefix = secret[:_PREFIX_LENGTH]
    if lifetime is not None:
        token.expires_at = token.created_at + lifetime
    token.save()
    return secret


def create_once(name: str, role: str, owner: User, lifetime: timedelta | None) -> str:
    """Refuses a name that the owner has in use, so a form that is sent twice makes one token."""
    _check_name(name)
    with transaction.atomic():
        # The lock on the owner makes two requests that come together take turns.
        User.objects.select_for_update().get(pk=owner.pk)
        if valid().filter(owner=owner, name=name).exists():
            raise UserError(
                f'You already have a token called "{name}", so no other was made. '
                "If you did not copy it, revoke it and make it again."
            )
        return create(name, role, owner, lifetime)


def valid() -> QuerySet[Token]:
    """Those that are neither revoked nor expired."""
    lasts = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return Token.objects.filter(lasts, revoked_at=None)


def named(name: str, user: str | None = None) -> QuerySet[Token]:
    """The valid tokens with this name or prefix. They must all be one user's."""
    tokens = valid().filter(Q(name=name) | Q(prefix=name))
    users = sorted(set(tokens.values_list("user", flat=True)))
    if not name or not users:
        raise UserError(f'No valid token is called "{name}". `ailab token list` shows them.')
    if user is None and len(users) == 1:
        return tokens
    if user not in users:
        raise UserError(
            f'Nothing was revoked. Tokens called "{name}" belong to {", ".join(users)}. '
            "Say whose with --user."
        )
    return tokens.filter(user=user)


def find(secret: str) -> Token | None:
    """The token, which counts as used. `why_refused` explains a None."""
    token = raw_sql.valid_token(_digest(secret), timezone.now())
    if token:
        token_uses.note(token, secret[:_PREFIX_LENGTH])
    return token


def why_refused(secret: str) -> str:
    token = Token.objects.filter(digest=_digest(secret)).select_related("owner").first()
    if not token:
        return "The token is unknown here."
    subject = f'The token "{token.name}"'
    if token.revoked_at:
        return f"{subject} was revoked on {token.revoked_at:%F}."
    if token.state == "expired":
        return f"{subject} expired on {token.expires_at:%F}."
    if token.owner and token.owner.is_active:
        return f"{subject} is an admin's, and {token.user} is no longer one."
    return f"{subject} belongs to {token.user}, whose account is inactive."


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
