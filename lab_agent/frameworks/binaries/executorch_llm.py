"""ExecuTorch's language models, run by the user's llama_main."""

from lab_agent.frameworks.command_line import flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.token_limits import DEFAULT_GENERATED
from lab_agent.frameworks.unsupported_fields import refuse_fields


def llama_main_recipe(options: Options, model: str, tokenizer: str) -> Recipe:
    """A launch is one generation."""
    refuse_fields(options.cell, "llama_main", "inputs", "input_files")
    generated = options.count("generated_tokens", 1) or DEFAULT_GENERATED
    given: dict[str, object] = {
        "model_path": model,
        "tokenizer_path": tokenizer,
        "prompt": options.text("prompt"),
        # It counts the token that the prompt gives.
        "max_new_tokens": 1 + generated,
        "temperature": 0,
        "ignore_eos": True,
        "warmup": options.count("warmup", 0, 1) != 0,
        "cpu_threads": options.count("threads", 1),
    }
    command = words("{program}", *flags(given | options.own_flags("executorch")))
    return Recipe("executorch", [command], parser="executorch-llm", reads=options.reads)
