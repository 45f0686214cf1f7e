import json
import re

from benchmark.models import Batch
from tests.rig.api import latency

SCRIPT = "<script>alert(1)</script>"


def store(api, name, value, **fields):
    api.store(latency(value, net_name="tiny", identifier="t"), user_identifier=name, **fields)


def marks(reader, name):
    """The hover texts of the history's marks of one kind."""
    text = reader.get("/benchmark/visualize?chart=history").text
    figure = re.search(r'type="application/json"[^>]*>(.*?)</script>', text, re.S)
    traces = json.loads(figure[1])["data"]
    return [hover for trace in traces if trace["name"] == name for hover in trace["hovertext"]]


def test_labels_and_notes_are_shown_as_text(api, reader, read):
    job = api.new_job(labels={"driver": SCRIPT}, note=SCRIPT)
    api.store(latency(1), attempt=api.take(), who="agent")
    result = api.results()[0]["id"]
    for path in (f"jobs/{job}", "submission?user_identifier=s1", f"results/{result}", "visualize"):
        assert "driver=" in read(path)
        assert SCRIPT not in reader.get(f"/benchmark/{path}").text
    assert "annotation" in reader.get("/benchmark/visualize?user_identifier=s1").text
    assert 'name="label.driver"' in reader.get("/benchmark/visualize").text


def test_a_history_marks_notes_and_where_labels_change(api, reader):
    for number, driver in enumerate(["535", "535", "550", "550", "550"]):
        store(api, f"s{number}", 10, labels={"driver": driver}, note="hot" * (number == 4))
    assert marks(reader, "Note or label") == ["driver=535", "driver=550", "hot"]


def test_a_note_outlasts_the_thinning_of_a_long_history(api, reader, monkeypatch):
    monkeypatch.setattr("benchmark.pages.visualize.charts.history._MOST_POINTS", 8)
    for number in range(30):
        store(api, f"s{number}", number, note="new fan" * (number == 13))
    assert marks(reader, "Note or label") == ["new fan"]


def test_a_hidden_run_is_in_no_chart_overview_or_comparison(api, read):
    store(api, "good", 11, device="box")
    store(api, "bad", 777, device="box", branch="b777", labels={"k": "777"})
    api.post("run/hide", {"user_identifier": "bad"})
    for path in ("visualize", "visualize?chart=history", "overview"):
        assert "777" not in read(path)
    assert "11" in read("overview")
    assert "No results are stored" in read("compare?control=good&treatment=bad", status=400)
    assert "All results that match are hidden" in read("visualize?user_identifier=bad")
    assert "777" in read("visualize?user_identifier=bad&hidden=include")
    assert "It is hidden" in read("submission?user_identifier=bad")


def test_the_owner_labels_hides_and_deletes_on_the_page(api, account, read):
    store(api, "log", 1, labels={"old": "1"})
    browser = account()

    def press(button, status=302, **fields):
        answer = browser.post(f"/benchmark/run/{button}", {"user_identifier": "log", **fields})
        assert answer.status_code == status
        return answer.text

    assert "a=1\r\nwhat" in press("label", 400, labels="a=1\r\nwhat", note="")
    press("label", labels=" a = 1 \r\n\r\nb=x=y", note="hot")
    press("hide")
    (result,) = api.results("hidden=only")
    assert (result["labels"], result["note"]) == ({"a": "1", "b": "x=y"}, "hot")
    press("hide", unhide="")
    words = read("run?user_identifier=log", client=browser)
    assert "Delete 1 result for good" in words
    assert "was unhidden by user" in words

    store(api, "log", 2)
    press("delete", confirm="1 result")
    assert Batch.objects.count() == 2
    press("delete", confirm="2 results")
    assert "was deleted by user" in read("submission?user_identifier=log", status=404)


def test_others_get_no_buttons_and_change_nothing(api, account, reader, read):
    store(api, "log", 1)
    for browser in (reader, account("other")):
        assert "Only user or an admin" in read("run?user_identifier=log", client=browser)
        fields = {"user_identifier": "log", "confirm": "1 result", "note": "x"}
        for button in ("label", "hide", "delete"):
            assert browser.post(f"/benchmark/run/{button}", fields).status_code == 403
    assert api.results()[0]["note"] == ""
