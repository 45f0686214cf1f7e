"""A statistic reads the same in the terminal, JSON, CSV, pages and filters."""

import csv
import io
import re

import pytest

from ailab.cli.display.tables import show_results
from benchmark.core.results.result import Result
from tests.rig.api import Api, latency

COLUMNS = "columns=p10,p90,stdev,MAD,cv"


@pytest.fixture
def api(db, client):
    return Api(client)


def on_page(reader):
    cells = re.findall(
        r'<td class="number[^>]*>(.*?)</td>',
        reader.get(f"/benchmark/visualize?{COLUMNS}").text,
        re.S,
    )
    return [re.sub("<[^>]*>", "", cell).strip() for cell in cells]


def in_csv(reader):
    text = b"".join(reader.get(f"/benchmark/visualize.csv?{COLUMNS}").streaming_content).decode()
    return list(csv.reader(io.StringIO(text)))[1][:5]


def test_one_sample_is_each_percentile_and_has_no_spread(api, reader, capsys):
    api.store(latency(7), conditions={"statistics": "p10,cv"})
    (result,) = api.results()
    assert [result[name] for name in ("p10", "p90", "stdev", "MAD", "cv")] == [
        7,
        7,
        None,
        None,
        None,
    ]
    assert in_csv(reader) == ["7.0", "7.0", "", "", ""]
    assert on_page(reader) == ["7 us", "7 us", "–", "–", "–"]
    assert (len(api.results("where=p10>1us")), api.results("where=cv<1%25")) == (1, [])
    show_results([Result.model_validate(result)])
    assert capsys.readouterr().out.split()[-4:] == ["7", "us", "–", "1"]


def test_a_tools_summary_of_one_run_has_no_spread_either(api):
    api.store(latency(summary={"mean": 7, "stdev": 0, "num_runs": 1}))
    assert [api.results()[0][name] for name in ("mean", "stdev", "cv")] == [7, None, None]


def test_cv_is_a_fraction_in_data_and_a_percentage_for_people(api, reader, capsys):
    api.store(latency(10, 11, 11, 12, 40), conditions={"statistics": "cv"})
    (result,) = api.results()
    assert result["cv"] == float(in_csv(reader)[4]) == pytest.approx(0.6915, abs=1e-4)
    assert on_page(reader)[4] == "69.2%"
    assert [
        len(api.results(f"where=cv>{limit}")) for limit in ("0.69", "69%25", "0.7", "70%25")
    ] == [1, 1, 0, 0]
    show_results([Result.model_validate(result)])
    assert "69.2%" in capsys.readouterr().out
