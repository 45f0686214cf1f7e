"""The built-in runners, which need only a model file.

`runner.py` drives a cell's launches from the agent, and each runtime has an adapter beside it.
The program that times the model on the device is in ../native or ../harness.
"""

from benchmark.core.spec.expand import INPUT
from lab_agent.frameworks.builtin.settings import BARE, GRAPH, RuntimeSettings, read_settings
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.runner import Runner, Site

__all__ = ["BARE", "runner_recipe"]


def runner_recipe(
    options: Options, framework: str, runtime: RuntimeSettings, graph_format: str = ""
) -> Recipe:
    """`graph_format` is that of the network which a profiled launch leaves, if it leaves one."""
    settings = read_settings(options, runtime)
    artifacts = []
    graph = None
    if settings.profiles and graph_format:
        artifacts.append(GRAPH)
        graph = (GRAPH, graph_format)

    def start(site: Site) -> Runner:
        # It loads numpy, whose 70 ms planning need not wait for.
        from lab_agent.frameworks.builtin.runner import BuiltinRunner

        return BuiltinRunner(site, settings)

    def reads(name: str) -> bool:
        return options.reads(name) or name in settings.sizes or name.startswith(INPUT)

    return Recipe(
        framework=framework,
        runner=start,
        artifacts=artifacts,
        graph=graph,
        outputs=settings.golden_files,
        reads=reads,
    )
