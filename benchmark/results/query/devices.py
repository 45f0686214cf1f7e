"""The kinds of device that a name in a filter stands for."""

from collections.abc import Collection

from benchmark import models


def kinds_named(names: Collection[str]) -> list[str]:
    """As in `--devices`, a platform such as `host` also stands for the lab's kinds of it."""
    devices = models.Device.objects.filter(platform__in=names)
    return [*names, *devices.values_list("kind", flat=True).distinct()]
