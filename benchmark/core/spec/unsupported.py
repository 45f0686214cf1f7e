"""Names what a spec may hold, but that will not have the effect its author expects."""

import re

from benchmark.core.spec.cell import Cell

_OWN_READERS = ("glow", "oculus")
# What a word processor makes of quotes, of the dashes of a flag, and of a space.
_TYPESET = re.compile("[\u201c\u201d\u2018\u00a0]|(?<!\\S)[\u2013\u2014]\\w")
_CONVERTERS = ("json_converter", "json_with_identifier_converter")


def unsupported_notes(cell: Cell) -> list[str]:
    """A warning for each such thing in the cell."""
    return _of_probes(cell) + _of_readers(cell) + _of_launch(cell)


def _of_readers(cell: Cell) -> list[str]:
    model = cell.model
    sentences = []
    for name in (model.framework, model.format):
        if name in _OWN_READERS:
            sentences.append(
                f'The framework "{name}" is not supported: its own reports and traces are not read.'
            )
            break
    of_outputs = [output.converter for output in cell.test.output_files.values()]
    for converter in (model.converter, *of_outputs):
        if converter and converter.name not in _CONVERTERS:
            sentences.append(
                f'The converter "{converter.name}" is not known, '
                "so lines are read as json_converter does."
            )
    return sentences


def _of_launch(cell: Cell) -> list[str]:
    test = cell.test
    sentences = []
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
    shell_text = " ".join([*cell.commands, test.arguments, cell.model.command_args])
    typeset = _TYPESET.search(shell_text)
    if typeset:
        character = typeset.group()[0]
        sentences.append(
            f"A command holds {character!r}, which sh does not take for a quote, a dash or a space."
        )
    return sentences


def _of_probes(cell: Cell) -> list[str]:
    test = cell.test
    args = cell.platform_args.model_extra or {}
    sentences = []
    if test.profiler and test.profiles_with_perfetto:
        if test.profiler.types or test.profiler.options:
            sentences.append(
                '"profiler" records a system trace here, but its types and options are not used.'
            )
    elif test.profiler and test.profiler.enabled:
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
