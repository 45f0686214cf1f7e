"""Limits failed sign-ins.

They are counted in the database, so a limit holds across nodes and for /admin/ too.
"""

import hashlib
import logging
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from benchmark.models import SignInFailure

logger = logging.getLogger(__name__)

WINDOW_MINUTES = 15
# The first is far below the second, so that a stranger at one address cannot lock an owner out.
PER_ACCOUNT_AT_ADDRESS = 5
PER_ACCOUNT = 50
PER_ADDRESS = 50


class LimitedBackend(ModelBackend):
    """Stored sessions hold this class's import path, so moving it takes a migration."""

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **more: Any,
    ) -> User | None:
        account = hashlib.sha256((username or "").encode(errors="replace")).hexdigest()
        address = client_address(request) if request else ""
        # A try counts as failed from its start, or any number could be under way uncounted.
        this_try = SignInFailure.objects.create(account=account, address=address)
        if _has_too_many_failures(account, address):
            this_try.delete()
            logger.warning("A sign-in from %s was refused: too many have failed.", address)
            # Django's forms show this in place of "wrong password".
            raise ValidationError(
                f"Too many sign-ins have failed. Try again in {WINDOW_MINUTES} minutes.", "too_many"
            )
        user = super().authenticate(request, username, password, **more)
        if user:
            _recent().filter(account=account, address=address).delete()
        else:
            logger.warning("A sign-in from %s failed.", address)
        return user


def _has_too_many_failures(account: str, address: str) -> bool:
    recent = _recent()
    return (
        recent.filter(account=account, address=address).count() > PER_ACCOUNT_AT_ADDRESS
        or recent.filter(account=account).count() > PER_ACCOUNT
        or recent.filter(address=address).count() > PER_ADDRESS
    )


def _recent() -> QuerySet[SignInFailure]:
    return SignInFailure.objects.filter(time__gte=_window_start())


def expired() -> QuerySet[SignInFailure]:
    return SignInFailure.objects.filter(time__lt=_window_start())


def _window_start() -> datetime:
    return timezone.now() - timedelta(minutes=WINDOW_MINUTES)


def client_address(request: HttpRequest) -> str:
    """The nearest hop that is not a proxy of AILAB_PROXIES.

    For IPv6 it is the /64 network, which one client has to itself.
    """
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    hops.append(request.META.get("REMOTE_ADDR", ""))
    nearest = ""
    for hop in reversed(hops):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        if address.version == 4:
            nearest = str(address)
        else:
            nearest = str(ip_network((address.packed, 64), strict=False))
        if not any(address in network for network in settings.AILAB_PROXIES):
            break
    return nearest
