"""Benchmark tools' output in, measurements out."""

from benchmark.parsers.errors import ParseError, UnknownFormat
from benchmark.parsers.parsing import Parsed, parse
from benchmark.parsers.registry import FORMATS

__all__ = ["FORMATS", "ParseError", "Parsed", "UnknownFormat", "parse"]
