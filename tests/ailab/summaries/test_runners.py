import shutil

from ailab import plan_comparison, run_local
from ailab.cli.display.conclusion import show_report
from ailab.examples import FOLDER
from ailab.planning.plans import plan
from ailab.summaries.runners import runner_sections
from lab_agent.runtimes.installed import installed
from tests.rig.onnx_decoders import decoder

CLASSIFIER = FOLDER / "classifier.onnx"
SETTINGS = {"iter": "5", "operators": "false"}


def test_the_terminal_says_where_the_operators_ran_and_shows_each_phase_once(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path))
    report = run_local(plan(CLASSIFIER, settings=SETTINGS))
    show_report(report)
    shown = capsys.readouterr().out
    assert f"onnxruntime {installed('onnxruntime').version}  2 operators on cpu" in shown
    assert "Later load" in shown and "later_load_time" not in shown
    phases, _ = runner_sections(report.jobs[0].results)
    assert [cell.count("B") for cell in phases.rows[0]] == [1, 1, 1, 1]


def test_sides_that_ran_on_different_runtimes_each_have_a_row(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path))
    work = plan_comparison(
        CLASSIFIER, settings=SETTINGS, treatment_settings={"threads": "1"}, max_pairs=1
    )
    results = run_local(work).jobs[0].results
    (alike,) = runner_sections(results)
    assert len(alike.rows) == 1
    for result in results:
        result.conditions["runtime"] = f"of the {result.side}"
    (apart,) = runner_sections(results)
    assert [row[1] for row in apart.rows] == ["of the control", "of the treatment"]


def test_a_users_own_build_of_the_runtime_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path))
    library = installed("onnxruntime").main
    shutil.copy(library.path, tmp_path / "mine.so")
    settings = SETTINGS | {"runtime_library": str(tmp_path / "mine.so")}
    _, runtime = runner_sections(run_local(plan(CLASSIFIER, settings=settings)).jobs[0].results)
    assert f", from mine.so ({library.sha256[:8]}" in runtime.rows[0][0]


def test_a_generation_has_one_row_of_phases(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path))
    report = run_local(plan(decoder(tmp_path / "m.onnx"), settings=SETTINGS))
    phases, _ = runner_sections(report.jobs[0].results)
    (row,) = phases.rows
    assert [len(cell.split(", ")) for cell in row] == [2, 2, 2, 2]
