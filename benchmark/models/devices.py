"""Agents, and the devices that they report."""

from django.db import models

from benchmark.core.device import DeviceInfo


class Agent(models.Model):
    name = models.CharField(max_length=200, unique=True)
    session = models.CharField(max_length=200)
    token = models.ForeignKey("Token", models.PROTECT, related_name="+")
    last_seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Device(models.Model):
    """`state` is what its agent last said. An operator sets `maintenance`, which reports keep."""

    kind = models.CharField(max_length=200)
    hash = models.CharField(max_length=200)
    platform = models.CharField(max_length=200)
    # Empty for a retired device, whose row is kept only for its attempts.
    queue = models.CharField(max_length=200)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="devices")
    facts = models.JSONField(default=dict)
    readings = models.JSONField(default=dict, blank=True)
    host_commands = models.BooleanField(default=False)
    state = models.CharField(max_length=20)
    advice = models.TextField(blank=True)
    # Unless an agent reports it again by then, it counts as offline.
    online_until = models.DateTimeField()
    last_seen = models.DateTimeField()
    maintenance = models.CharField(
        max_length=200, blank=True, help_text="The reason. Empty while it is in service."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "hash"], name="one_row_per_device")]

    def __str__(self) -> str:
        return f"{self.kind} ({self.hash})"

    @property
    def info(self) -> DeviceInfo:
        fields = {name: getattr(self, name) for name in DeviceInfo.model_fields}
        return DeviceInfo.model_validate(fields)
