"""Tables and help, as a terminal and a pipe get them."""

import sys

import click
import pytest

from ailab.cli import cli
from ailab.cli.display.conclusion import show_report
from ailab.cli.display.layout import show_table
from benchmark.core.protocol.client_messages import JobReport, RunReport
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Result

HEADER = ["Name", "Note", "Median", "Max"]
ROWS = [["[bold] a rather long name :smile:", "", "1.234 ms", "5.678 ms"]]


@pytest.mark.parametrize(
    ("terminal", "width", "titles", "lines"),
    [
        (False, 20, HEADER, 2),
        (True, 80, HEADER, 2),
        (True, 55, ["Name", "Median", "Max"], 2),
        (True, 45, ["Name", "Median"], 2),
        (True, 30, ["Name", "Median"], 3),
    ],
)
def test_a_table_fits_a_terminal_and_is_whole_in_a_pipe(
    terminal, width, titles, lines, capsys, monkeypatch
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", str(width))
    show_table(HEADER, ROWS, right=["Median", "Max"], spare=["Max"])
    text = click.unstyle(capsys.readouterr().out)
    shown = text.splitlines()
    assert (shown[0].split(), len(shown)) == (titles, lines)
    assert not terminal or max(map(len, shown)) <= width
    assert all(words in text for words in ("[bold]", ":smile:", "1.234 ms"))


@pytest.mark.parametrize(
    ("given", "noted"),
    [
        ({"values": [10, 11] * 5}, False),
        ({"values": [10, 30] * 5}, True),
        ({"values": [10, 30]}, False),
        ({"summary": {"mean": 20}}, False),
        ({"summary": {"mean": 20, "stdev": 10, "num_runs": 50}}, True),
    ],
)
def test_an_unsteady_latency_gets_a_note(given, noted, capsys):
    result = Result.of(Measurement(metric="latency", unit="us", **given))
    job = JobReport(id=1, name="net", device="desk", status="DONE", results=[result])
    show_report(RunReport(user_identifier="1", result_url=None, jobs=[job]))
    assert ("its stdev is 50% of its mean" in capsys.readouterr().out) == noted


def commands(group=cli):
    for name in group.list_commands(None):
        yield (command := group.get_command(None, name))
        if isinstance(command, click.Group):
            yield from commands(command)


def test_every_option_is_explained_and_listed_once():
    for command in commands():
        listed = [
            line.split()[0]
            for line in command.get_help(click.Context(command)).splitlines()
            if line[:3] == "  -"
        ]
        for option in (param for param in command.params if isinstance(param, click.Option)):
            assert option.help, f"{command.name} {option.name}"
            assert [name.rstrip(",") for name in listed].count(option.opts[0]) == 1
