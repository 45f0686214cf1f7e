import json

import pytest

from benchmark import models
from benchmark.core.results.batch import Batch
from benchmark.core.results.timeline import Timeline
from benchmark.pages.results.timeline_chart import profiled_run, whole_launch
from tests.rig.api import latency

MINUTE = 60e6
HOSTILE = "<img src=x onerror=alert(1)> %{x}"


def curve(metric, unit, values, **fields):
    times = [minute * MINUTE for minute in range(len(values))]
    return {"metric": metric, "unit": unit, "times": times, "values": values, **fields}


TIMELINE = {
    "spans": [
        {"lane": "Operators", "name": HOSTILE, "start": 9 * MINUTE + 500, "length": 1500},
        {"lane": "Launches", "name": HOSTILE, "start": 0, "length": 10 * MINUTE},
    ],
    "curves": [
        curve("temperature", "°C", [35, 70]),
        curve("clock", "MHz", [1000] * 10, part="little"),
        curve("clock", "MHz", [3000] * 4 + [1500] * 6, part=HOSTILE),
        curve("latency", "us", [10_000] * 4 + [20_000] * 6),
    ],
    "throttled_at": 3.5 * MINUTE,
}


def stored(api, timeline=TIMELINE):
    api.store(latency(1, 2), timeline=timeline)
    return api.results()[-1]["id"]


def test_all_is_on_one_time_axis_and_lone_readings_are_not_joined():
    figure = whole_launch(Timeline(**TIMELINE))
    assert [name for name in figure.layout if name.startswith("xaxis")] == ["xaxis"]
    assert figure.layout["xaxis"]["title"]["text"] == "Time (min)"
    titles = [title["text"] for title in figure.layout["annotations"]]
    assert titles == ["latency (ms)", "temperature (°C)", "clock (MHz)"]
    launch, _, speed, temperature, little, big = figure.data
    assert (launch["base"], launch["x"]) == ([0], [10])
    assert (speed["x"], speed["y"]) == (list(range(10)), [10] * 4 + [20] * 6)
    assert (speed["mode"], temperature["mode"]) == ("lines", "markers")
    assert little["yaxis"] == big["yaxis"] != speed["yaxis"]
    assert [shape["x0"] for shape in figure.layout["shapes"]] == [3.5]

    (operators,) = profiled_run(Timeline(**TIMELINE)).data
    assert (operators["base"], operators["x"]) == ([0], [1.5])


@pytest.mark.django_db(transaction=True)
def test_a_browser_draws_it_with_names_as_text(api, live_server, page):
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"{live_server.url}/benchmark/results/{stored(api)}")
    page.wait_for_function("() => document.querySelectorAll('.figure.drawn').length === 4")
    assert HOSTILE in page.locator(".legendtext").all_text_contents()
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("timeline", [None, {}, {"spans": TIMELINE["spans"][1:]}])
def test_a_result_with_nothing_to_draw_has_no_section(api, read, timeline):
    assert "Timeline" not in read(f"results/{stored(api, timeline)}")


def test_one_reading_breaks_nothing(api, read):
    timeline = {"curves": [curve("latency", "", [0])]}
    text = read(f"results/{stored(api, timeline)}")
    assert "Timeline" in text
    assert "NaN" not in text


@pytest.mark.parametrize(
    "fault", [{"values": [1]}, {"times": [-1, 0]}, {"times": [0] * 1001, "values": [0] * 1001}]
)
def test_a_broken_one_is_refused_with_its_batch(api, fault):
    timeline = {"curves": [curve("latency", "us", [1, 2]) | fault]}
    body = {"results": [latency(1)], "timeline": timeline}
    assert "timeline.curves[0]" in json.dumps(api.post("/benchmark/store-result", body, status=400))
    assert not models.Batch.objects.exists()


def test_it_is_no_part_of_what_tells_a_batch_from_one_that_an_older_release_stored():
    assert "timeline" not in Batch(results=[latency(1)]).content()
