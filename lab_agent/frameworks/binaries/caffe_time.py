"""Caffe nets, run by the user's `caffe time`."""

from lab_agent.frameworks.command_line import flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields, refuse_other_warmup


def caffe_time_recipe(options: Options, model: str) -> Recipe:
    refuse_fields(options.cell, "caffe time", "inputs", "input_files")
    refuse_other_warmup(options, "caffe time")
    # It times the layers in any case, so the option is read only to be accepted.
    options.switch("operators")
    # It fills the weights itself. Its own default phase is the net for training.
    given: dict[str, object] = {
        "model": model,
        "phase": "TEST",
        "iterations": options.count("iter", 1),
        "gpu": options.count("gpu"),
    }
    given |= options.own_flags("caffe")
    return Recipe(
        framework="caffe",
        commands=[words("{program}", "time", *flags(given))],
        env=options.thread_variables("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
        parser="caffe",
        reads=options.reads,
    )
