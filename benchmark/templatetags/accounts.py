"""What the pages of accounts need to know of the lab's settings."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def openid_provider() -> str:
    """Its name, or nothing in a lab that has none."""
    return settings.AILAB_OIDC.name if settings.AILAB_OIDC else ""
