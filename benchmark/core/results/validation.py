"""What a batch that was measured elsewhere must hold to, beyond its shape.

These are not validators of the messages, since what is already stored has to stay readable.
"""

import re

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.results.metrics import metric_name
from benchmark.core.results.statistics import UNITLESS
from benchmark.core.units import stored_unit

# Times and rates. Sizes and energy may be what is left once a baseline is taken off.
_UNSIGNED_UNITS = ("us", "1/s")
_UNSIGNED_METRICS = ("latency", "peak_memory", "tokens_per_second")
_DIFFERENCE = re.compile(r"(?<![a-z])(?:change|delta|diff|difference|drift|offset|skew)(?![a-z])")
_SPREADS = ("stdev", "MAD")


def admitted(batch: Batch) -> list[Measurement]:
    """The batch's results, each with its scope. Raises UserError for what cannot be right."""
    for field in ("device", "device_hash", "commit"):
        _check_length(field, getattr(batch, field))
    results = []
    for number, result in enumerate(batch.results):
        at = f"results[{number}]"
        _check_length(f"{at}.net_name", result.net_name)
        _check_signs(at, result)
        results.append(_scoped(at, result))
    return results


def _check_length(at: str, name: str) -> None:
    if len(name) > limits.LABEL_LENGTH:
        raise UserError(f"{at}: should have at most {limits.LABEL_LENGTH} characters.")


def _scoped(at: str, result: Measurement) -> Measurement:
    """A result that names an operator is that operator's, and must not pass for the model's."""
    names_a_part = result.type.upper() not in ("", NET)
    if "scope" not in result.model_fields_set and names_a_part:
        return result.model_copy(update={"scope": "operator"})
    is_of_a_part = result.scope != "net" or result.op_type
    if is_of_a_part and "type" not in result.model_fields_set:
        raise UserError(
            f'{at}.type is missing. Give the name of the operator, or with "scope": '
            '"op_type", its type.'
        )
    return result


def _check_signs(at: str, result: Measurement) -> None:
    given = {name: value for name, value in result.summary or () if value is not None}
    for name in _SPREADS:
        if given.get(name, 0) < 0:
            raise UserError(f"{at}.summary.{name}: should not be negative (it is {given[name]:g}).")
    amounts = [value for name, value in given.items() if name not in UNITLESS]
    lowest = min(result.values + amounts, default=0)
    if lowest < 0 and is_unsigned(result.metric, result.unit):
        raise UserError(f"{at}: {negative_refusal(result.metric, result.unit, lowest)}")


def is_unsigned(metric: str, unit: str) -> bool:
    name = metric_name(metric).lower()
    if name in _UNSIGNED_METRICS:
        return True
    stored, _ = stored_unit(unit)
    return stored in _UNSIGNED_UNITS and not _DIFFERENCE.search(name)


def negative_refusal(metric: str, unit: str, value: float) -> str:
    amount = f"{value:g} {unit:.80}".strip()
    return (
        f"{metric:.80} cannot be negative (it has {amount}). Leave out what was not measured, "
        f"or name a difference as one, as in {metric:.80}_change."
    )
