"""Tells the rest of the server what FAI-PEP's labs cannot run."""

from django.apps import AppConfig

from benchmark.core.jobs import agent_limits
from benchmark.faipep import lab_limits


class FaipepConfig(AppConfig):
    name = "benchmark.faipep"

    def ready(self) -> None:
        agent_limits.register(lab_limits.TAG, lab_limits.refusal)
