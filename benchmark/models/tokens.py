"""Tokens, stored only as hashes."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    USER = "user"
    AGENT = "agent"
    ADMIN = "admin"


class Token(models.Model):
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # The secret's first characters, by which its holder can tell it from others.
    prefix = models.CharField(max_length=20, blank=True, db_default="", editable=False)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="tokens"
    )
    # The name under which its submissions and results are filed: the owner's, else the token's own.
    user = models.CharField(max_length=200, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    used_at = models.DateTimeField(null=True, blank=True, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.role})"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "valid"
