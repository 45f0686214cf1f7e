"""What signing in needs to work alike on every node."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class SigningKey(models.Model):
    """The one row is the lab's SECRET_KEY, unless AILAB_SECRET_KEY is set."""

    key = models.TextField()

    def __str__(self) -> str:
        return "The signing key"


class SignInFailure(models.Model):
    # A hash of the name that was typed, which is often a password in the wrong box.
    account = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    time = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"A failed sign-in from {self.address}"


class OpenIdLink(models.Model):
    """The account of a person whom an OpenID Connect provider knows as `subject`."""

    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="openid_links")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_person")
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"
