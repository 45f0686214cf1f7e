"""A series' digest, as the migrations after the first release know it."""

import hashlib
import json
from typing import Any

Row = dict[str, Any]

SHARED = ("framework", "group", "device", "device_hash")
_NAMES = ("scope", "type", "op_type", "metric", "unit")


def digest(shared: list[str], series: Row, params: Row) -> str:
    params_text = ""
    if params:
        params_text = json.dumps(params, sort_keys=True)
    names = [series[name] for name in _NAMES]
    key = [*shared, series["identifier"], series["net_name"], params_text, *names]
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]


def params_as_sent(shared: list[str], series: Row) -> Row:
    """PostgreSQL gives 1e16 back as a whole number. The stored digest tells which was sent."""
    params: Row = series["params"]
    large = {name: float(value) for name, value in params.items() if _is_large(value)}
    if large and digest(shared, series, params | large) == series["digest"]:
        return params | large
    return params


def _is_large(value: object) -> bool:
    return isinstance(value, int) and 1e16 <= abs(value) < 1e300
