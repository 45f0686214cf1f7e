"""Decides who may sign in through an OpenID Connect provider, and finds or makes their account."""

import re
from itertools import chain, count

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from pydantic import Field

from benchmark.accounts import renaming
from benchmark.accounts.access import LAB_USER
from benchmark.core.fields import Message, Name
from benchmark.exceptions import Conflict, Forbidden
from benchmark.models import OpenIdLink

_LONGEST_NAME = 100


class Claims(Message):
    """What the provider says of a person."""

    sub: Name = Field(min_length=1, max_length=255)
    email: Name | None = None
    email_verified: bool | None = None
    preferred_username: Name | None = None
    groups: list[str] | None = None

    def entries(self) -> set[str]:
        """Those of AILAB_OIDC_ALLOW that would let the person in."""
        entries = {"anyone"}
        entries.update(f"group:{group}" for group in self.groups or ())
        # Some providers let people type any address.
        if self.email and self.email_verified:
            address = self.email.lower()
            entries.update([address, "@" + address.rpartition("@")[2]])
        return entries


def account_of(claims: Claims, linking: User | None = None) -> User:
    """A person's first sign-in makes an account, unless they link one in which they are signed in.

    A name or an address never leads to an existing account, since its holder may be someone else.
    """
    provider = settings.AILAB_OIDC
    assert provider
    if claims.entries().isdisjoint(provider.allowed):
        who = claims.email or claims.preferred_username or claims.sub
        raise Forbidden(
            f"{who} is not among those who may use this lab. Ask whoever runs it to add your "
            "verified address or your group to AILAB_OIDC_ALLOW."
        )
    identity = {"issuer": provider.issuer, "subject": claims.sub}
    with transaction.atomic():
        link = OpenIdLink.objects.filter(**identity).first()
        if not link:
            user = linking or User.objects.create_user(_free_name(claims))
            link = OpenIdLink.objects.create(user=user, **identity)
    if linking and link.user != linking:
        raise Conflict(f"That sign-in already leads to the account {link.user}.")
    if not link.user.is_active:
        raise Forbidden(f"The account {link.user} is inactive. Ask an admin of this lab.")
    return link.user


def _free_name(claims: Claims) -> str:
    """Work is filed under names, so a name that has any would make the person its owner."""
    given = claims.preferred_username or claims.email or ""
    stem = re.sub(r"[^\w.+-]+", "-", given.partition("@")[0])[:_LONGEST_NAME] or "user"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not _is_taken(name))


def _is_taken(name: str) -> bool:
    if name == LAB_USER or User.objects.filter(username__iexact=name).exists():
        return True
    return renaming.has_work(name)
