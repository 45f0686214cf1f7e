"""What kind of quantity a metric is, which decides the words and the margin of its verdict."""

import re
from enum import Enum, auto

from benchmark.core.results.measurement import Subject

_SPEED = re.compile(r"latency|time|per_sec|throughput|(?<![a-z])(?:fps|qps)(?![a-z])")
_ACCURACY = re.compile(
    r"accuracy|similarity|agreement|precision|recall|perplexity"
    r"|(?<![a-z])(?:acc|top[_-]?\d+|f1|m?iou|auc|bleu|psnr|ssim|map|errors?|loss|[wc]er)(?![a-z])"
)


class Kind(Enum):
    SPEED = auto()
    SIZE = auto()
    ACCURACY = auto()
    OTHER = auto()


def kind_of(subject: Subject) -> Kind:
    name = subject.metric.lower()
    unit = subject.unit
    if unit == "B":
        return Kind.SIZE
    if unit == "us" or unit.endswith("/s"):
        return Kind.SPEED
    if unit in ("J", "W"):
        return Kind.OTHER
    if _ACCURACY.search(name):
        return Kind.ACCURACY
    if _SPEED.search(name):
        return Kind.SPEED
    return Kind.OTHER
