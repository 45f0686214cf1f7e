"""iOS test bundles, run by xcodebuild on the Mac that the phone is attached to."""

import sys
from pathlib import Path

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields

_LAUNCHER = Path(__file__).with_name("ios_bundle.py")


def recipe(cell: Cell, framework: str = "xctest") -> Recipe:
    options = Options(cell)
    refuse_fields(cell, "the test bundle", "inputs", "input_files", "flags")
    arguments = [f"--resource={entry.filename}" for entry in cell.model.files.values()]
    for test in options.text("only_testing").split(","):
        if test:
            arguments.append(f"--only={test}")
    identity = options.text("signing_identity")
    if identity:
        arguments.append(f"--identity={identity}")

    # This runs on the agent's host, so nothing from the spec stands in the template itself.
    values = {f"xctest{number}": argument for number, argument in enumerate(arguments)}
    placeholders = ["{" + name + "}" for name in values]
    # With -I, Python imports nothing from the job's folder.
    command = words(sys.executable, "-I", _LAUNCHER, "{program}", "{DEVICEHASH}", *placeholders)
    return Recipe(
        framework=framework,
        commands=[command],
        values=values,
        # xcodebuild hands the tests only the variables with this prefix, which it takes off.
        env={f"TEST_RUNNER_{name}": value for name, value in cell.env.items()},
        parser="xctest",
        platforms=("ios",),
        # Signing uses the Mac's keys, and libraries would be on the path of the Mac's own programs.
        safe_on_host=not (identity or cell.model.libraries),
        reads=options.reads,
    )
