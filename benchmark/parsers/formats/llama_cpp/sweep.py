"""ik_llama.cpp's `llama-sweep-bench` and llama.cpp's `llama-batched-bench`."""

import re
from collections.abc import Mapping

from pydantic import AliasChoices, Field, ValidationError

from benchmark.core.fields import Count, Message, Number
from benchmark.core.results.tokens import DECODING, FIRST_TOKEN, PREFILL, Lengths
from benchmark.parsers.findings import Case, Findings, Format, pairs
from benchmark.parsers.formats.llama_cpp.startup import Startup
from benchmark.parsers.log import Log
from benchmark.parsers.readers import markdown

_SETTINGS = "n_batch|n_ubatch|flash_attn|is_pp_shared|n_gpu_layers|n_threads"
_SETTING = re.compile(rf'\b({_SETTINGS})(?: =|":) (-?\d{{1,9}}+)')


class _Row(Message):
    prompt: Count = Field(validation_alias=AliasChoices("PP", "pp"))
    generated: Count = Field(validation_alias=AliasChoices("TG", "tg"))
    cached: Count = Field(validation_alias=AliasChoices("N_KV", "n_kv"))
    sequences: Count | None = Field(None, validation_alias=AliasChoices("B", "pl"))
    prefill: Number = Field(validation_alias=AliasChoices("S_PP t/s", "speed_pp"))
    decoding: Number = Field(validation_alias=AliasChoices("S_TG t/s", "speed_tg"))

    def params(self) -> Mapping[str, int]:
        """A sweep's N_KV is the cache's size before the test, and a batch's its size after."""
        lengths = Lengths(self.prompt, self.generated).params
        if self.sequences is None:
            return lengths | {"context_depth": self.cached}
        return lengths | {"batch_size": self.sequences}


def read(log: Log, found: Findings) -> None:
    startup = Startup()
    table = markdown.Table(found, lambda columns: "S_TG t/s" in columns)
    settings: dict[str, int] = {}
    for line in log.lines():
        if "n_kv_max" in line:
            settings = {name: int(value) for name, value in _SETTING.findall(line)}
        try:
            if '"speed_pp"' in line:
                _report(_Row.model_validate_json(line), startup, settings, found)
            elif cells := table.take(line):
                _report(_Row.model_validate(cells), startup, settings, found)
            else:
                startup.take(line)
        except ValidationError:
            found.skip(line)
    table.end()


def _report(row: _Row, startup: Startup, settings: dict[str, int], found: Findings) -> None:
    name = f"pp{row.prompt}+tg{row.generated}"
    if fault := startup.faults.of_result():
        found.fail(f"The GPU failed while {name} ran: {fault}")
        return
    case = Case(name, startup.model, pairs(row.params()), startup.settings(**settings))
    rates = {PREFILL: row.prefill, DECODING: row.decoding}
    for metric, rate in rates.items():
        if rate:
            found.value(metric, "1/s", rate, case)
    # The rate of several sequences does not say how long one of them waited.
    if row.prefill and row.sequences in (None, 1):
        found.value(FIRST_TOKEN, "s", row.prompt / row.prefill, case)


FORMAT = Format("llama-sweep-bench", ("S_TG t/s", '"speed_pp"'), read)
