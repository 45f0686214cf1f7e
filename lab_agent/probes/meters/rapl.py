"""The energy counters of an Intel or AMD processor."""

from benchmark.core.results.energy import Meaningless, Trace, Window
from lab_agent.launch.state import Launch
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
        # Cores and graphics are parts of a package, and psys holds everything: adding them would count twice.
        domains = {
            path: files
            for path, files in self.poll()[1].folders(_DOMAINS).items()
            if files.get("name", "").startswith(("package", "dram"))
        }
        if not domains:
            raise Meaningless("the device has no RAPL counters")
        if not all(
            "energy_uj" in files and integer(files.get("max_energy_range_uj"))
            for files in domains.values()
        ):
            raise Meaningless(
                "only root may read RAPL's counters. Let the agent's account read energy_uj"
            )
        self._ranges = {
            f"{path}/energy_uj": int(files["max_energy_range_uj"])
            for path, files in domains.items()
        }
        self.files = list(self._ranges)

    def trace(self, idle: Window, run: Window) -> Trace:
        whole = [
            (time, seen.files)
            for time, seen in self.readings
            if all(map(seen.files.get, self._ranges))
        ]
        domains = [
            Trace.of_counter(
                [(time, int(files[path]) / 1e6) for time, files in whole],
                wraps_at=microjoules / 1e6,
            )
            for path, microjoules in self._ranges.items()
        ]
        return Trace(
            domains[0].times,
            [sum(joules) for joules in zip(*(one.joules for one in domains), strict=True)],
        )
