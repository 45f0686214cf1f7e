from ailab.summaries.sustained import sustained_sections, without_sustained_figures
from benchmark.core.results.result import Result
from tests.rig.lab import write_spec


def results(test, throttled_seconds):
    figures = {
        "latency": (9000, "us"),
        "best_latency": (800, "us"),
        "sustained_latency": (1250, "us"),
        "sustained_ratio": (0.64, ""),
        "time_to_throttle": (throttled_seconds * 1e6, "us"),
    }
    for metric, (value, unit) in figures.items():
        params = {"duration": "10min"}
        yield Result(identifier=test, params=params, metric=metric, unit=unit, p50=value)


def test_the_four_figures_share_a_row_and_never_is_no_time():
    both = [*results("hot", 200), *results("cool", 600)]
    (table,) = sustained_sections(both)
    assert [row[2:] for row in table.rows] == [
        ["800 us", "1,250 us", "0.64", "3 min 20 s"],
        ["800 us", "1,250 us", "0.64", "never"],
    ]
    assert [result.metric for result in without_sustained_figures(both)] == ["latency"] * 2


def test_on_a_server_it_has_a_series_of_its_own(lab, tmp_path):
    spec = write_spec(tmp_path, name="lasting")
    lab.ailab("run", spec)
    lab.ailab("run", spec, "--set", "duration=1s")
    short, sustained = sorted(lab.client.results(net_name="lasting", metric="latency"), key=stored)
    assert (short.params, sustained.params) == ({}, {"duration": "1s"})
    assert sustained.num_runs == sustained.conditions["program_starts"]


def stored(result):
    return result.id
