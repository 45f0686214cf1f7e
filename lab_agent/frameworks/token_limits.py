"""The lengths that a language model's test has by default, and the refusal of one too long."""

from benchmark.core.errors import UserError

# llama-bench's, so that the rates of all runtimes are of the same work.
DEFAULT_PROMPT = 512
DEFAULT_GENERATED = 128
ANYWAY = "To run it anyway, give --set check_limits=false."


def refuse_long_context(tokens: int, longest: int | None, source: str) -> None:
    """`source` names what states the longest context, if anything does."""
    if longest and tokens > longest:
        raise UserError(
            f"The test needs a context of {tokens:,} tokens, but {source} allows "
            f"{longest:,}. Lower prompt_tokens, generated_tokens or context_depth. {ANYWAY}"
        )
