"""What the overview's address asks for, and what its menus offer."""

from dataclasses import dataclass, replace
from typing import Self

from django.db.models import Q
from django.http import QueryDict

from benchmark.core.errors import UserError
from benchmark.core.results.metrics import metric_name
from benchmark.db.distinct import first_of_each
from benchmark.models import Batch
from benchmark.results.query.form import MOST_WORDS
from benchmark.results.query.parameters import natural
from benchmark.results.query.values import check_text

_SEARCHED = ("net_name", "identifier", "framework", "group", "device")
_RECENT_BATCHES = 2000
_MOST_OPTIONS = 200


@dataclass(frozen=True)
class Choices:
    branch: str
    device: str
    # The figure of every row, in place of its headline.
    metric: str
    q: str
    # The scatter's second metric.
    against: str
    # The scatter's kind of device, if one was chosen. Imported results may have an unnamed one.
    variants_on: str | None

    @classmethod
    def read(cls, given: QueryDict) -> Self:
        values = {}
        for name in cls.__dataclass_fields__:
            values[name] = given.get(name, "")
            check_text(name, values[name])
        if len(values["q"].split()) > MOST_WORDS:
            raise UserError(f"A search may have {MOST_WORDS} words.")
        values["metric"] = metric_name(values["metric"])
        if "variants_on" not in given:
            return replace(cls(**values), variants_on=None)
        return cls(**values)

    @property
    def narrowings(self) -> list[str]:
        return [value for value in (self.q.strip(), self.device, self.metric, self.branch) if value]

    def on_series(self) -> Q:
        """All series of a test pass this, or none."""
        condition = Q()
        if self.device:
            condition = Q(device=self.device)
        for word in self.q.split():
            lookups = [(f"{field}__icontains", word) for field in _SEARCHED]
            condition &= Q(*lookups, _connector=Q.OR)
        return condition


@dataclass(frozen=True)
class Menu:
    name: str
    title: str
    # What the first option, which narrows nothing, is called.
    default: str
    values: list[str]
    chosen: str


def make_menus(choices: Choices, shown_branches: set[str]) -> list[Menu]:
    newest_first = Batch.objects.filter(hidden=False).order_by("-time")
    recent = newest_first.values_list("branch", flat=True)[:_RECENT_BATCHES]
    devices = first_of_each("work_key", "net").values_list("device", flat=True).distinct()
    metrics = first_of_each("metric", "net").values_list("metric", flat=True)
    return [
        _menu("branch", "Default branch", [*recent, *shown_branches], choices.branch),
        _menu("device", "All devices", list(devices), choices.device),
        _menu("metric", "Headline figure", list(metrics), choices.metric),
    ]


def _menu(name: str, default: str, values: list[str], chosen: str) -> Menu:
    distinct = list(dict.fromkeys(values))
    offered = {*distinct[:_MOST_OPTIONS], chosen} - {""}
    return Menu(name, name.capitalize(), default, sorted(offered, key=natural), chosen)
