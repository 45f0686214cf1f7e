"""What a model's latency says of each item, where its params give the size of its batch."""

import re
from collections.abc import Mapping

_BATCH_SIZE = re.compile(r"batch[_-]?(size)?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"[1-9][0-9]{0,14}")
MICROSECONDS = 1e6
# The scope, metric and unit of the results that time one batch.
OF_A_BATCH = ("net", "latency", "us")
# The figures that follow from a latency, with their units.
UNITS = {"items_per_second": "items/s", "time_per_item": "us"}


def batch_size(params: Mapping[str, object]) -> int | None:
    """None unless the params name one size."""
    # MXNet's metric benchmark times as many batches as make up its `data_size`.
    if "data_size" in params:
        return None
    sizes = {str(value) for name, value in params.items() if _BATCH_SIZE.fullmatch(name)}
    if len(sizes) != 1:
        return None
    (size,) = sizes
    if not _WHOLE_NUMBER.fullmatch(size):
        return None
    return int(size)


def derive(name: str, latency: float | None, size: int | None) -> float | None:
    """One of the UNITS' figures, from a batch's latency in microseconds."""
    if not latency or not size:
        return None
    if name == "time_per_item":
        return latency / size
    return size * MICROSECONDS / latency
