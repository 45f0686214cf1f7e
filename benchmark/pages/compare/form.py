"""What the comparison page's address asks for, and the choices that its form offers."""

import shlex
from typing import Annotated

from django.http import HttpRequest
from pydantic import BeforeValidator, Field, ValidationError

from benchmark import models
from benchmark.core.errors import UserError, explain
from benchmark.core.fields import Count, Message, Name

# How many of the newest rows are looked through, and how many choices are offered.
_RECENT_BATCHES = 2000
_RECENT_SERIES = 5000
_MOST_SUBMISSIONS = 50
_MOST_KINDS = 500


def _read_settings(text: str) -> dict[str, str]:
    """As in `threads=1 batch=8`."""
    settings = {}
    for word in shlex.split(text):
        key, equals, value = word.partition("=")
        if not (key and equals):
            raise ValueError("should be written as KEY=VALUE, with spaces between several")
        settings[key] = value
    return settings


def _without_percent_sign(text: str) -> str:
    return text.removesuffix("%")


Settings = Annotated[dict[Name, Name], BeforeValidator(_read_settings)]
Percentage = Annotated[float | None, BeforeValidator(_without_percent_sign)]


class CompareForm(Message):
    """A device is a kind or a hash. With no submission, a side is its device's newest results."""

    job: Count | None = None
    control: Name = ""
    control_device: Name = ""
    treatment: Name = ""
    treatment_device: Name = ""
    control_set: Settings = Field(default_factory=dict)
    treatment_set: Settings = Field(default_factory=dict)
    margin: Percentage = Field(None, gt=0, lt=1000)
    metric: Name = ""
    row: int | None = Field(None, ge=1, description="Which of the verdicts is shown in full")

    @property
    def name_count(self) -> int:
        """Of submissions and devices. A link may name one, for the form to ask for the rest."""
        names = [self.control, self.control_device, self.treatment, self.treatment_device]
        return len(names) - names.count("")


def read_form(request: HttpRequest) -> CompareForm:
    filled = {}
    for name, text in request.GET.dict().items():
        if text.strip():
            filled[name] = text.strip()
    try:
        return CompareForm.model_validate(filled)
    except ValidationError as error:
        raise UserError(explain(error)) from None


def form_choices() -> dict[str, object]:
    """The context of `compare/_form.html`. Any other submission, kind or hash can be typed."""
    newest_first = models.Batch.objects.filter(hidden=False).order_by("-time", "-pk")
    batches = newest_first.values_list("user_identifier", "user")
    submissions = list(dict(batches[:_RECENT_BATCHES]).items())

    series = models.Series.objects.filter(scope="net").order_by("-pk")
    kinds = set(series.values_list("device", flat=True)[:_RECENT_SERIES])
    kinds.update(models.Device.objects.values_list("kind", flat=True).distinct())
    kinds.discard("")
    return {"submissions": submissions[:_MOST_SUBMISSIONS], "kinds": sorted(kinds)[:_MOST_KINDS]}
