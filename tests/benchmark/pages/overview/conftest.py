import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

import pytest
from django.utils.html import strip_tags

from tests.rig.api import latency

START = datetime.now(UTC) - timedelta(days=20)


class Shown(NamedTuple):
    """The words in each cell of a row."""

    model: str
    device: str
    latest: str
    history: str
    change: str
    budget: str
    alerts: str
    measured: str


@pytest.fixture
def measure(api):
    """Stores a run, each an hour after the one before. A number is a latency in us."""
    hours = count()

    def measure(model, *results, test="", params=None, **batch):
        names = {"net_name": model, "identifier": test or model, "params": params or {}}
        measurements = []
        for result in results:
            measurement = result if isinstance(result, dict) else latency(result)
            measurements.append(names | measurement)
        time = START + timedelta(hours=next(hours))
        api.store(*measurements, **{"device": "box", "time": time.isoformat()} | batch)

    return measure


@pytest.fixture
def overview(reader):
    """The response, with the table's `rows` and the scatter's `traces`."""

    def overview(query=""):
        response = reader.get(f"/benchmark/overview?{query}")
        assert response.status_code == 200, response.text
        table, _, _ = response.text.partition("</table>")
        cells = re.findall(r"<td[^>]*>(.*?)</td>", table, re.S)
        words = [" ".join(strip_tags(cell).split()) for cell in cells]
        width = len(Shown._fields)
        response.rows = [Shown(*words[at : at + width]) for at in range(0, len(words), width)]
        figure = re.search(r'<script type="application/json">(.*?)</script>', response.text)
        response.traces = json.loads(figure[1])["data"] if figure else []
        return response

    return overview
