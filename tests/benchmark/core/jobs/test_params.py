"""The settings that change the work are params, and no others."""

from importlib.resources import files

from ailab.planning.plans import plan
from benchmark.core.jobs.params import (
    measuring_settings,
    params_among_settings,
    read_settings,
    work_params,
)
from lab_agent.frameworks import recipe_for
from tests.rig.scripted import write_spec


def params_of(cell, **conditions):
    return work_params(cell, recipe_for(cell).reads, conditions)


def test_a_setting_that_a_command_uses_is_a_param_and_a_files_location_is_not(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v12.bin").write_text("weights")
    test = {
        "command": "run {files.model} --threads {threads} --mode {mode} --fast {fast} -n {iter}"
    }
    spec = write_spec(tmp_path / "spec.json", test, model={"files": {"model": "{model}.bin"}})
    settings = {"model": "v12", "threads": 4, "mode": "a/b c", "fast": True, "iter": 3, "pin": "0"}
    (cell,) = plan(spec, settings=settings).plans[0].cells
    assert params_of(cell) == {"threads": 4, "mode": "a/b c", "fast": True}
    assert measuring_settings(cell) == "iter=3 pin=0"
    assert params_among_settings({"settings": measuring_settings(cell)}) == {}


def test_a_recipes_options_and_a_models_dimensions_are_params():
    model = files("ailab.examples") / "classifier.onnx"
    (cell,) = (
        plan(str(model), settings={"threads": 2, "batch": 8, "operators": False}).plans[0].cells
    )
    assert params_of(cell, **{"dimension.batch": 8, "dimension.tokens": 128, "os": "Linux"}) == {
        "threads": 2,
        "batch": 8,
        "tokens": 128,
    }


def test_the_first_releases_settings_are_read_from_their_condition():
    conditions = {"settings": "data=in/a.npy iter=3 model=b.onnx prompt=two words ratio=0.5 x=1,3"}
    assert read_settings(conditions)["iter"] == "3"
    assert params_among_settings(conditions) == {"prompt": "two words", "ratio": 0.5, "x": "1,3"}
