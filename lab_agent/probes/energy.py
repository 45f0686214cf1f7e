"""Measures a launch's power, and its energy per inference or token, against the idle draw."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from benchmark.core.errors import AilabError, UserError
from benchmark.core.results.energy import Draw, Meaningless, Window, draw
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.results.tokens import DECODING, ENERGY_PER_TOKEN
from benchmark.core.spec.probes import MeterName
from lab_agent.deadline import Deadline
from lab_agent.devices.switches import set_charging
from lab_agent.frameworks.runner import Task
from lab_agent.launch.context import CALL_SECONDS, JobContext
from lab_agent.launch.launch import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.battery import LEVEL_FILES, battery_in
from lab_agent.probes.collection_time import OVER
from lab_agent.probes.following import record_power
from lab_agent.probes.meters.base import Meter
from lab_agent.probes.meters.gauge import CHARGING, GaugeMeter
from lab_agent.probes.meters.monsoon import MonsoonMeter
from lab_agent.probes.meters.rapl import RaplMeter

# The best first.
METERS: list[type[Meter]] = [MonsoonMeter, RaplMeter, GaugeMeter]
# Seconds for a device to notice that its charger is off, and for its gauge to forget the charging
# current.
UNPLUG_SECONDS = 10
SETTLE_SECONDS = 2
# The inferences must take this share of a run's time for its energy to be called theirs.
_LEAST_SHARE = 0.5
# Below this share, a note says that the energy includes the start-up.
_CLEAN_SHARE = 0.9


@contextmanager
def measure_energy(launch: Launch) -> Iterator[None]:
    test = launch.cell.test
    if not test.meter or launch.task != Task.MEASURE:
        yield
        return
    meter = None
    refusal = ""
    with ExitStack() as stack:
        try:
            meter = stack.enter_context(_metering(launch, test.meter))
        except Meaningless as reason:
            refusal = str(reason)
        if meter:
            idle_from = meter.mark()
            launch.context.sleep(test.idle_time or meter.idle_seconds)
            idle = idle_from, meter.mark()
        started = time.monotonic()
        yield
        ended = time.monotonic()
    if meter:
        try:
            run = _run_window(launch, started, ended)
            trace = meter.trace(idle, run)
            record_power(launch.recording, trace, idle, run)
            _record(launch, meter, draw(trace, idle, run, meter.shortest_run))
        except Meaningless as reason:
            refusal = str(reason)
    if refusal:
        has_other_results = launch.reported or test.postprocess or launch.cell.model.postprocess
        if test.is_power_test and not has_other_results:
            raise UserError(f"The power test measured nothing: {refusal}.")
        launch.conditions["energy_note"] = f"No energy stored: {refusal}."


@contextmanager
def _metering(launch: Launch, name: MeterName) -> Iterator[Meter]:
    meter = _open(launch, name)
    with ExitStack() as stack:
        if meter.needs_charger_off:
            stack.enter_context(_charger_off(launch.context))
        stack.enter_context(meter.recording())
        yield meter


def _open(launch: Launch, name: MeterName) -> Meter:
    reasons = []
    for kind in METERS:
        if name not in ("auto", kind.name):
            continue
        try:
            return kind(launch)
        except Meaningless as reason:
            reasons.append(str(reason))
    raise Meaningless("; ".join(reasons))


@contextmanager
def _charger_off(context: JobContext) -> Iterator[None]:
    device = context.device
    # An iPhone does not tell whether it is plugged in.
    if sysfs.has_sysfs(device) and not _plugged(context):
        yield
        return
    try:
        if not set_charging(device, False, context.deadline()):
            raise Meaningless(CHARGING)
        give_up = time.monotonic() + UNPLUG_SECONDS
        while _plugged(context):
            if time.monotonic() > give_up:
                raise Meaningless(
                    "the device stayed on its charger after the charging switch was turned off"
                )
            context.sleep(0.2)
        context.sleep(SETTLE_SECONDS)
        yield
    finally:
        # A stopped job must not stop this.
        # If it fails, the next launch's cooldown switches the charger on before the battery is low.
        with suppress(AilabError):
            set_charging(device, True, Deadline(CALL_SECONDS))


def _plugged(context: JobContext) -> bool:
    seen = sysfs.read(context.device, LEVEL_FILES, context.deadline(), ["battery"])
    battery = battery_in(seen)
    return bool(battery and battery.plugged)


def _run_window(launch: Launch, started: float, ended: float) -> Window:
    """When the commands ran; in a power test, the last.

    What follows them is the reading of their output.
    """
    total = sum(launch.seconds)
    if launch.cell.platform_args.retry > 1 and ended - started > 1.05 * total + 0.2:
        raise Meaningless("a command was tried again")
    skipped = 0.0
    if launch.cell.test.is_power_test:
        skipped = total - launch.seconds[-1]
    return started + skipped, started + total


def _record(launch: Launch, meter: Meter, drawn: Draw) -> None:
    found = {"power": ("W", drawn.watts), "baseline_power": ("W", drawn.idle_watts)}
    joules, note = _per_inference(launch, drawn)
    if joules:
        found["energy"] = "J", joules
    decoded = _decoded(launch)
    if decoded:
        joules, note = _per_token(*decoded, drawn)
        if joules:
            found[ENERGY_PER_TOKEN] = "J", joules
    if note:
        launch.conditions["energy_note"] = note
    launch.conditions["energy_meter"] = meter.name
    # The program of a power test need print nothing: these are its results.
    results = launch.reported if launch.cell.test.is_power_test else launch.measurements
    printed = {measurement.metric for measurement in launch.reported if measurement.type == NET}
    for metric, (unit, value) in found.items():
        if metric not in printed:
            results.append(Measurement(metric=metric, unit=unit, values=[value]))


def _decoded(launch: Launch) -> tuple[float, float] | None:
    """The tokens that a launch's one test of decoding generated, and the seconds that they took."""
    reported = launch.reported
    rates = [result for result in reported if (result.type, result.metric) == (NET, DECODING)]
    if len(rates) != 1 or min(rates[0].values, default=0) <= 0:
        return None
    (rate,) = rates
    counts = []
    # A built-in runner's lengths are the whole test's.
    each = (launch.setup.batch.params | rate.params).get("generated_tokens")
    if isinstance(each, int):
        counts = [float(each)] * len(rate.values)
    for result in reported:
        if result.metric == "generated_tokens" and result.key.test == rate.key.test:
            counts = result.values
    if len(counts) != len(rate.values):
        return None
    seconds = sum(count / value for count, value in zip(counts, rate.values, strict=True))
    # A warm-up is a generation like the others, and the meter has seen its decoding too.
    warmups = sum(len(result.values) for result in reported if result.metric == "warmup_time")
    scale = launch.runs_per_sample + warmups / len(counts)
    return scale * sum(counts), scale * seconds


def _per_token(tokens: float, seconds: float, drawn: Draw) -> tuple[float | None, str]:
    """A meter sees the whole launch, so it tells of decoding only where that is most of it.

    The launch's joules would include those of the prompt, so its mean power stands in.
    """
    share = seconds / drawn.seconds
    cause = f"decoding took {share:.0%} of the run"
    if share < _LEAST_SHARE:
        return None, f"No energy per token stored: {cause}. Generate more, after a shorter prompt."
    joules = drawn.watts * seconds / tokens
    if share < _CLEAN_SHARE:
        return joules, f"Energy per token is from the whole run's mean power: {cause}."
    return joules, ""


def _per_inference(launch: Launch, drawn: Draw) -> tuple[float | None, str]:
    """The joules of one inference, if they can be known, and what a reader must know of them."""
    latencies = []
    for reported in launch.reported:
        if (reported.type, reported.metric, reported.unit) == (NET, "latency", "us"):
            latencies.append(reported.statistics())
    if len(latencies) != 1 or not (latencies[0].num_runs and latencies[0].mean):
        cause = "the output does not say how many inferences of one model ran"
        return None, f"No energy per inference stored: {cause}."
    seconds_each = latencies[0].mean / 1e6
    if OVER in launch.output:
        # What the program had not yet printed is lost, so its inferences cannot be counted.
        note = "Energy is mean power times mean latency, since the program was ended early."
        return drawn.watts * seconds_each, note
    count = latencies[0].num_runs * launch.runs_per_sample
    warmup = launch.cell.test.warmup
    if isinstance(warmup, int) and warmup > 0:
        count += warmup * launch.starts
    share = count * seconds_each / drawn.seconds
    if share < _LEAST_SHARE:
        cause = f"inferences took only {share:.0%} of the run"
        return None, f"No energy per inference stored: {cause}. Run more of them."
    joules = drawn.joules / count
    if share < _CLEAN_SHARE:
        return joules, f"Energy includes start-up: inferences took {share:.0%} of the run."
    return joules, ""
