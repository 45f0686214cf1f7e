import pytest

from ailab.client.verdicts import compare_stored
from ailab.summaries.sections import comparison_sections
from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.noise import NoiseReport
from benchmark.models import Calibration, Device
from tests.rig.api import latency, plan


def launches(level, **fields):
    return latency(*[level * (1 + n / 1000) for n in range(12)], launches=[1] * 12, **fields)


def run(api, identifier, kind, level, operators=None, **fields):
    timed = [
        launches(time, scope="operator", type=name) for name, time in (operators or {}).items()
    ]
    api.store(launches(level), *timed, user_identifier=identifier, device=kind, **fields)


@pytest.fixture
def compared(api):
    """A job that compared two tests. The second got slower."""
    job, attempt = api.new_job(plan() | {"control": plan()["cells"], "compare": {}}), api.take()
    verdicts = []
    for test, after in (("small", 1000), ("large", 1500)):
        for side, level in (("control", 1000), ("treatment", after)):
            results = [
                latency(level, identifier=test),
                latency(level / 2, identifier=test, scope="operator", type="fc"),
            ]
            api.store(
                *results,
                who="agent",
                attempt=attempt,
                side=side,
                conditions={"build": f"{test}-{side}"},
            )
        change = after / 1000 - 1
        verdicts.append(
            {
                "identifier": test,
                "metric": "latency",
                "unit": "us",
                "primary": True,
                "margin": 0.02,
                "pairs": 10,
            }
            | {
                "verdict": "slower" if change else "same",
                "change": change,
                "low": change - 0.01,
                "high": change + 0.01,
            }
            | {
                "control": 1000,
                "treatment": after,
                "samples": [{"control": 1000, "treatment": after, "first": "control"}],
            }
        )
    changed = {"name": "fc", "control": 500, "treatment": 750, "added": 250, "change": 0.5}
    gone = {"name": "pad", "control": 9, "added": -9}
    verdicts[1] |= {
        "operators": {"pairs": 10, "tested": 1, "changed": [changed], "unmatched": [gone]}
    }
    verdicts[1] |= {"dropped": [{"number": 3, "reason": "Too hot."}]}
    api.update(attempt, outcome={"status": "DONE", "comparisons": verdicts})
    return job


def test_a_comparison_opens_on_its_gravest_verdict(compared, read):
    text = read(f"compare?job={compared}")
    for words in [
        "large latency slower +50.0% +49.0% to +51.0% 1 ms 1.5 ms",
        "1 control 1 ms 1.5 ms +50.0%",
        "Pair 3 as launched: Too hot.",
        "fc +250 us +50.0% 500 us 750 us",
        "pad -9 us – 9 us –",
        "Build large-control",
        "Build large-treatment",
    ]:
        assert words in text
    assert "Build small-control" in read(f"compare?job={compared}&row=1")
    assert "no row 3" in read(f"compare?job={compared}&row=3", 404)
    assert "+50.0% slower" in read(f"compare/graph?job={compared}")
    assert f"{compared} tiny box done slower +50.0%" in read("compare")


def test_a_job_without_a_verdict_says_so(api, read):
    assert "has no verdict yet" in read(f"compare?job={api.new_job()}", 404)


def test_stored_runs_are_marked_as_not_interleaved_and_name_their_operators(api, read):
    run(api, "old", "box", 1000, {"conv": 600, "relu": 100, "pad": 5})
    run(api, "new", "box", 1300, {"conv": 900, "relu": 100, "cast": 7})
    text = read("compare?control=old&treatment=new")
    assert "latency slower +30.0%" in text
    assert "not interleaved" in text
    assert "1 of 2 operators changed significantly" in text
    assert "cast +7.038 us" in text
    assert "pad -5.027 us" in text
    assert "+50.0% slower" in read("compare/graph?control=old&treatment=new")
    assert "latency same" in read("compare?control=old&treatment=new&margin=50%25")
    assert "share no energy" in read("compare?control=old&treatment=new&metric=energy", 400)


def test_runs_on_several_kinds_are_compared_kind_by_kind(api, read):
    for kind, after in (("box", 1000), ("crate", 500)):
        run(api, "old", kind, 1000)
        run(api, "new", kind, after)
    assert "boxcrate latency same" in read("compare?control=old&treatment=new")
    text = read("compare?control=old&treatment=new&control_device=crate&treatment_device=crate")
    assert "boxcrate latency faster Change -50.0%" in text


def test_two_devices_stand_side_by_side_by_one_run_or_by_their_newest_results(api, read):
    run(api, "old", "box", 1000, device_hash="a")
    run(api, "old", "crate", 2000, device_hash="b")
    run(api, "new", "crate", 3000, device_hash="b")
    run(api, "later", "crate", 9000, device_hash="b", side="control")
    assert "box → crate latency slower Change +100.0%" in read(
        "compare?control=old&control_device=a&treatment_device=b"
    )
    assert "Change +200.0%" in read("compare?control_device=box&treatment_device=crate")
    assert "Choose two submissions, or two devices" in read(
        "compare?control=old&treatment=old", 400
    )


def test_a_device_shows_its_noise_report(api, read, compared):
    figures = {
        "typical": 5000,
        "noise": 0.018,
        "detectable": 0.012,
        "drift": 0.081,
        "drifted": True,
        "launches": 40,
    }
    report = NoiseReport(
        job=compared, time="2026-01-01T00:00Z", name="tiny", metric="latency", unit="us", **figures
    )
    Calibration.objects.create(
        device=Device.objects.get(), job_id=compared, report=report.model_dump(mode="json")
    )
    assert "drifted – – 1.8% 1.2% +8.1%" in read("devices")


def test_stored_runs_of_different_work_are_refused_until_the_difference_is_named(api, read):
    for name, length in (("old", 128), ("new", 1)):
        shapes = {"inputs": f"ids [1, {length}]", "model_inputs": "ids [1, seq]"}
        file = {"model_file": f"{name}.onnx", "model_sha256": name * 9, "model_bytes": 2000}
        results = [launches(100 * length, params={"seq": length})]
        api.store(
            *results,
            user_identifier=name,
            device="box",
            commit=f"c-{name}",
            conditions=shapes | file,
        )
    said = read("compare?control=old&treatment=new", 400)
    assert "ids [1, 128]" in said and "ids [1, 1]" in said
    text = read("compare?control=old&treatment=new&control_set=seq%3D128&treatment_set=seq%3D1")
    assert (
        "Control old.onnx (oldoldol, 2 kB) at c-old, seq=128 "
        "Treatment new.onnx (newnewne, 2 kB) at c-new" in text
    )
    assert "KEY=VALUE" in read("compare?control=old&treatment=new&control_set=seq", 400)


def test_the_chart_of_stored_runs_draws_only_the_launches_that_were_used(api, reader):
    for name in ("old", "new"):
        api.store(
            latency(*range(1000, 1300), launches=[1] * 300), user_identifier=name, device="box"
        )
    context = reader.get("/benchmark/compare?control=old&treatment=new").context
    assert (
        [len(trace["y"]) for trace in context["launches"].data]
        == [100, 100]
        == [context["chosen"].pairs] * 2
    )


def test_the_page_and_the_graph_name_the_operators_that_the_command_names(api, read):
    job, attempt = api.new_job(plan() | {"control": plan()["cells"], "compare": {}}), api.take()
    for side in ("control", "treatment"):
        operators = [latency(500, scope="operator", type=name) for name in ("culprit", "bystander")]
        api.store(latency(1000), *operators, who="agent", attempt=attempt, side=side)
    changed = [
        {"name": "culprit", "added": 900, "change": 9},
        {"name": "bystander", "added": 1, "change": 0.002},
    ]
    figures = {
        "verdict": "slower",
        "change": 0.9,
        "margin": 0.02,
        "pairs": 10,
        "control": 1000,
        "treatment": 1900,
    }
    verdict = figures | {"metric": "latency", "unit": "us", "primary": True}
    verdict["operators"] = {"pairs": 10, "tested": 2, "changed": changed}
    api.update(attempt, outcome={"status": "DONE", "comparisons": [verdict]})
    command = str(list(comparison_sections([Comparison.model_validate(verdict)])))
    for text in (command, read(f"compare?job={job}")):
        assert "culprit" in text and "bystander" not in text and "1 more changed" in text
    graph = read(f"compare/graph?job={job}")
    assert "+900.0% slower" in graph and "+0.2% slower" not in graph


def test_each_kinds_tab_has_the_verdict_that_the_command_gives(api, reader):
    for kind, after in (("crate", 500), ("box", 1100), ("tub", 1000)):
        run(api, "old", kind, 1000)
        run(api, "new", kind, after)
    control, treatment = (
        [Result.model_validate(result) for result in api.results(f"user_identifier={name}")]
        for name in ("old", "new")
    )
    of_command = {found.device: found for found in compare_stored(control, treatment).comparisons}
    assert len(of_command) == 3

    page = "/benchmark/compare?control=old&treatment=new"
    assert reader.get(page).context["chosen"] == of_command["box"]
    for kind, comparison in of_command.items():
        tab = reader.get(f"{page}&control_device={kind}&treatment_device={kind}")
        assert tab.context["chosen"] == comparison


def test_runs_that_share_no_kind_of_device_name_what_each_has(api, read):
    for name, kind in (("old", "crate"), ("old", "box"), ("new", "tub")):
        run(api, name, kind, 1000)
    said = read("compare?control=old&treatment=new", 400)
    assert "share no kind of device (box, crate; tub). Choose a device for each side." in said
