"""A series' digest and keys, as the migrations after the first release know them."""

import hashlib
import json
from typing import Any

Row = dict[str, Any]

SHARED = ("framework", "group", "device", "device_hash")
_NAMES = ("scope", "type", "op_type", "metric", "unit")
_WORK = ("framework", "group", "device", "identifier", "net_name")


def digest(shared: list[str], series: Row, params: Row) -> str:
    names = [series[name] for name in _NAMES]
    key = [*shared, series["identifier"], series["net_name"], _as_text(params), *names]
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]


def work_key(series: Row, params: Row) -> int:
    names = [series[name] for name in _WORK]
    return short_key(json.dumps([*names, _as_text(params)]))


def short_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)


def _as_text(params: Row) -> str:
    if not params:
        return ""
    return json.dumps(params, sort_keys=True)


def params_as_sent(shared: list[str], series: Row) -> Row:
    """PostgreSQL gives 1e16 back as a whole number. The stored digest tells which was sent."""
    params: Row = series["params"]
    large = {name: float(value) for name, value in params.items() if _is_large(value)}
    if large and digest(shared, series, params | large) == series["digest"]:
        return params | large
    return params


def _is_large(value: object) -> bool:
    return isinstance(value, int) and 1e16 <= abs(value) < 1e300
