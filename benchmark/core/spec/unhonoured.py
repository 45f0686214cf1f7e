"""Names what a spec may hold, but that will not have the effect its author expects."""

import re

from benchmark.core.spec.cell import Cell

_OWN_READERS = ("glow", "oculus")
# What a word processor makes of quotes, of the dashes of a flag, and of a space.
_TYPESET = re.compile("[\u201c\u201d\u2018\u00a0]|(?<!\\S)[\u2013\u2014]\\w")
_CONVERTERS = ("json_converter", "json_with_identifier_converter")


def unhonoured(cell: Cell) -> list[str]:
    """A sentence for each."""
    model, test, sentences = cell.model, cell.test, _of_probes(cell)
    if framework := next(
        (name for name in (model.framework, model.format) if name in _OWN_READERS), None
    ):
        sentences.append(
            f'The framework "{framework}" is not supported: its own reports and traces are not read.'
        )
    for converter in (
        model.converter,
        *(output.converter for output in test.output_files.values()),
    ):
        if converter and converter.name not in _CONVERTERS:
            sentences.append(
                f'The converter "{converter.name}" is not known, so lines are read as json_converter does.'
            )
    if any(entry.target for _, entry in cell.files()):
        sentences.append(
            '"target" is not used: files lie in the launch\'s folder, which is on the library path.'
        )
    if not test.log_output:
        sentences.append(
            '"log_output": false is not used: the log always has the program\'s output.'
        )
    if cell.commands and test.flags:
        sentences.append('"flags" is not used, since the test has its own commands.')
    if typeset := _TYPESET.search(" ".join([*cell.commands, test.arguments, model.command_args])):
        sentences.append(
            f"A command holds {typeset[0][0]!r}, which sh does not take for a quote, a dash or a space."
        )
    return sentences


def _of_probes(cell: Cell) -> list[str]:
    test, args = cell.test, cell.platform_args.model_extra or {}
    sentences = []
    if test.profiler and test.profiler.enabled:
        sentences.append(
            '"profiler" records no profile here, and its types and options are not used. '
            'The default "counters" are stored instead.'
        )
    if args.get("enable_profiling"):
        sentences.append(
            '"enable_profiling" and "profiler_args" are not supported. Use "counters".'
        )
    if (test.model_extra or {}).get("degrade"):
        sentences.append(
            '"degrade" is not supported: the device runs at its full speed and memory.'
        )
    if test.monsoon and test.monsoon.disable_usb:
        sentences.append(
            '"monsoon.disable_usb" is not used. Give the device a charging switch in lab.toml.'
        )
    return sentences
