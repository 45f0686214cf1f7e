"""The energy counters of an Intel or AMD processor."""

from benchmark.core.results.energy import Meaningless, Trace, Window
from lab_agent.launch.launch import Launch
from lab_agent.probes.meters.base import PolledMeter
from lab_agent.probes.sysfs import integer, paths

_DOMAINS = "/sys/class/powercap/intel-rapl:*"


class RaplMeter(PolledMeter):
    name = "rapl"
    idle_seconds = 1
    shortest_run = 0.5
    needs_charger_off = False
    files = paths(_DOMAINS, "name", "energy_uj", "max_energy_range_uj")
    interval = 0.05

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        _, seen = self.poll()
        # By the path of each counter: the microjoules at which it wraps.
        self._ranges: dict[str, int] = {}
        for path, files in seen.folders(_DOMAINS).items():
            # Cores and graphics are parts of a package, and psys holds everything: adding them
            # would count twice.
            if not files.get("name", "").startswith(("package", "dram")):
                continue
            wraps_at = integer(files.get("max_energy_range_uj"))
            if "energy_uj" not in files or not wraps_at:
                raise Meaningless(
                    "only root may read RAPL's counters. Let the agent's account read energy_uj"
                )
            self._ranges[f"{path}/energy_uj"] = wraps_at
        if not self._ranges:
            raise Meaningless("the device has no RAPL counters")
        self.files = list(self._ranges)

    def trace(self, idle: Window, run: Window) -> Trace:
        complete = []
        for time, seen in self.readings:
            if all(seen.files.get(path) for path in self._ranges):
                complete.append((time, seen.files))
        domains = []
        for path, wraps_at in self._ranges.items():
            joules = [(time, int(files[path]) / 1e6) for time, files in complete]
            domains.append(Trace.of_counter(joules, wraps_at=wraps_at / 1e6))
        by_domain = [domain.joules for domain in domains]
        totals = [sum(joules) for joules in zip(*by_domain, strict=True)]
        return Trace(domains[0].times, totals)
