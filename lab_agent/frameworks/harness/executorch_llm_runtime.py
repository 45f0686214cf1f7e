"""Generates tokens with ExecuTorch's own LLM runner.

That runner takes and gives only text. So it gets a tokenizer with one made-up word for each token,
and a prompt of any length needs none of the model's own files.
"""

import base64
import importlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner
from executorch.extension.pybindings import portable_lib

from .options import FOLDER, Options
from .refusal import Refusal
from .runtime import Declared, Runtime, Tensor

_TOKENIZER = FOLDER / "tokenizer.model"
# Importing these registers the kernels that the makers' exports of language models call.
_KERNELS = ("executorch.kernels.quantized", "executorch.extension.llm.custom_ops.custom_ops")
# The tokenizer's pattern takes a space and the letters after it as one word.
_DIGITS = "0123456789"
_LETTERS = "abcdefghij"
_SPELLING = str.maketrans(_DIGITS, _LETTERS)
_READING = str.maketrans(_LETTERS, _DIGITS)


class Model(Runtime):
    title = "ExecuTorch's LLM runner"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        # Of the last generation.
        self._words: list[str] = []
        self._moments: list[int] = []

    def version(self) -> str:
        return version("executorch")

    def prepare(self) -> None:
        for module in _KERNELS:
            importlib.import_module(module)
        if self.options.threads:
            portable_lib._unsafe_reset_threadpool(self.options.threads)
        # In tiktoken's format.
        with _TOKENIZER.open("wb") as file:
            for token in range(self.options.vocabulary):
                file.write(b"%s %d\n" % (base64.b64encode(_text([token]).encode()), token))

    def load(self) -> None:
        self._runner = TextLLMRunner(self.options.model, str(_TOKENIZER))
        # It has no call that only loads the method, but does so before it refuses an empty prompt.
        with suppress(RuntimeError):
            self._runner.generate("", _greedy(1))

    def inputs(self) -> list[Declared]:
        return [Declared(name="input0", type="int64", dims=self.options.inputs[0].shape)]

    def output_names(self) -> list[str]:
        return []

    def bind(self, tensors: Sequence[Tensor]) -> Callable[[], Sequence[Any]]:
        tokens = tensors[0].ravel().tolist()
        depth = self.options.context_depth
        prompt = tokens[depth : depth + self.options.prompt_tokens]
        return partial(self._generate, _text(tokens[:depth]), _text(prompt))

    def tokens(self) -> list[int]:
        return [int(word.translate(_READING)) for word in self._words]

    def write_profile(self, path: Path) -> None:
        raise Refusal(f"{self.title} cannot time operators.")

    def _generate(self, context: str, prompt: str) -> Sequence[Any]:
        self._runner.reset()
        if context:
            self._runner.prefill(context, _greedy(1))
        wanted = 1 + self.options.generated_tokens
        self._words = []
        self._moments = [time.perf_counter_ns()]
        # The runner stops at a token that ends the text. As the next prompt, that is one more step.
        while len(self._words) < wanted:
            made = len(self._words)
            self._runner.generate(prompt, _greedy(wanted - made), self._take)
            if len(self._words) == made:
                raise Refusal(f"{self.title} gave only {made} of {wanted} tokens.")
            prompt = self._words[-1]
        self.steps.append([(end - start) / 1000 for start, end in pairwise(self._moments)])
        return []

    def _take(self, word: str) -> None:
        self._moments.append(time.perf_counter_ns())
        self._words.append(word)


def _text(tokens: Sequence[int]) -> str:
    return "".join(f" {token}" for token in tokens).translate(_SPELLING)


def _greedy(tokens: int) -> GenerationConfig:
    # `warming` only keeps it from printing each token.
    return GenerationConfig(echo=False, warming=True, max_new_tokens=tokens, temperature=0)
