"""What terminals, loggers and CI services add to a tool's lines, and its removal."""

import re
from functools import cache

_DATE = r"(?:\d{4}[-/])?\d\d[-/]\d\d"
_TIME = r"\d\d:\d\d:\d\d(?:[.,:]\d++)?(?:Z|[-+]\d\d:?\d\d)?"
_IS_SOURCE = r"(?:(?<=\.cc|\.cu|\.mm|\.py)|(?<=\.[ch]pp)|(?<=\.[ch]))"
_PLACE = rf"(?:[A-Z]:)?[\w./\\+-]{{1,200}}+{_IS_SOURCE}: ?\d++"
_LEVEL = r"(?:INFO|VERBOSE|DEBUG|WARNING|WARN|ERROR)"
_DAY_NAME = r"(?:[A-Z][a-z]{2},? )?(?:[A-Z][a-z]{2} [ \d]\d|\d\d [A-Z][a-z]{2} \d{4})"
# GitLab's stream, and that of the files in which Kubernetes keeps a container's output.
_STREAM = r" [0-9a-f]{2}[OE](?:\+|(?=\s))| std(?:out|err) [FP](?=\s)"
_STAMP = rf"{_DATE}[T ]{_TIME}(?::|{_STREAM})?"

# The first colon of these is in a time of day.
_WITH_TIME = (
    rf"(?:# )?[IWEF]\d{{4,8}} {_TIME} ++(?:\w++ )?{_PLACE}\]",  # glog
    rf"{_DATE} {_TIME} ++(?:\w++ ++)?\d++ ++\d++ [VDIWEF] [^:\n]{{0,80}}+:",  # logcat
    rf"{_DATE} {_TIME} ++\d++-\d++ ++\S++ ++\S++ ++[VDIWEF] ",  # Android Studio
    rf"{_DATE} {_TIME} [^\[\n]{{1,80}}+\[\d++:\w++\]",  # Apple
    rf"(?:{_DAY_NAME} |{_DATE}T){_TIME} [\w.-]{{1,80}}+ [\w./-]{{1,80}}+\[\d++\]:",  # syslog
    _STAMP,  # most CI services
    rf"\[(?:{_DATE}(?:[T ]|/\d{{4}}-))?{_TIME}\](?:[ Wi]?:\t*+)?",  # Jenkins, TeamCity, trtexec
    rf"(?:{_DAY_NAME} )?{_TIME}(?: GMT)?(?= |\n)",  # Jenkins, ts, GitHub's page
)
_WITH_COLON = (
    rf"[IWEFDV] (?:{_TIME} )?(?:executorch:)?{_PLACE}\]?",  # MACE, TensorFlow, ExecuTorch
    rf"\[(?:[IWEF]\d{{0,8}} (?:{_TIME} )?)?{_PLACE}\]",  # Caffe2, PyTorch, LiteRT
    r"(?:\d++-\d++/\S++ )?[VDIWEF]/[^:\n]{1,80}+:(?= |\n)",  # logcat's brief form
    rf"[^\t\n]{{1,200}}+\t[^\t\n]{{1,200}}+\t{_STAMP}",  # GitHub's job and step
    rf"{_LEVEL}(?::root:|:| [\w.]++:(?= )| {_TIME} [\w.]++: *+\d++:)",
    rf"{_PLACE}\]?(?= )",
    r"(?:(?:\.\.\. )?(?:native|tflite)|[VDIWE] [\w.]{1,40}+) *+:(?= )",  # logcat's tag, and level
    r'(?:Step #\d{1,4}+(?: - "[^"\n]{1,100}+")?|\d{1,4}+):(?= |\n)',  # Cloud Build, CTest
)
_OTHERS = (
    r">{1,8}+(?= |\n)",  # quoted in a message
    rf"\[ {_LEVEL} \]|\[ *+\d++\.\d{{6}}\]",  # OpenVINO, the kernel
    # A level, a branch of Jenkins or a pod of kubectl. TFLite's tables are headed in this way too.
    r"\[(?![Nn]ode type)[A-Za-z][^\[\]\n]{0,200}+\](?= |\n)",
    r"##\[[a-z]{1,10}+\]",  # GitHub, Azure
    r"#\d{1,4}+ \d{1,6}+\.\d{1,3}+(?= |\n)",  # docker build
    r"\d{1,4}+\.\d\d\.\d{3}\.\d{3} [IWED](?= |\n)",  # llama.cpp
)
# docker compose. Unless the name has a number, only what follows tells it from a table's cell.
_SERVICE = r"\w[\w.-]{0,100}+(?:(?<=[-_]\d) ++\|| ++\|(?= *+\||[^|\n]*+(?:\n|\Z)))"

_ESCAPES = re.compile(
    r"\x1b(?:\[8mha:[^\x1b\n]*+"  # Jenkins's hidden notes
    r"|\[[0-9;:?]{0,40}+[A-Za-z]|\(B"  # colours and the cursor
    r"|[\]_][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\))"  # titles, links and Buildkite's stamps
)
# The same, after an editor or a web page has shown or dropped the escape character.
_SHOWN_COLOURS = re.compile(
    r"(?:\^\[|[␛←\ufffd])\[[0-9;]{0,20}+[mK]"  # shown
    r"|\[(?:[0-9;]{1,20}+m(?!s?\])|m(?![\w\]])|0K)"  # dropped, but not "[10ms]" or "[mem KB]"
)
_SHOWN_STAMPS = re.compile(r"(?:\^\[|[␛\ufffd])?_bk;t=\d{13}(?:\^G|[\x07␇\ufffd])?")
_RETURNS = re.compile(r"\r\r*+\n?")


@cache
def _prefixes(has_bars: bool) -> re.Pattern[str]:
    """A pattern that starts at a line feed is found much faster than one that starts with "^"."""
    # A look at the colon, or at the first character, spares most lines the whole of each list.
    kinds = [
        rf"(?=[^:\n]{{0,40}}+(?<=\d\d):\d\d:)(?:{'|'.join(_WITH_TIME)})",
        rf"(?=[^:\n]{{0,300}}+:)(?:{'|'.join(_WITH_COLON)})",
        rf"(?=[>\[#\d])(?:{'|'.join(_OTHERS)})",
    ]
    if has_bars:
        kinds.append(_SERVICE)
    return re.compile(rf"\n(?>(?: {{0,8}}+(?:{'|'.join(kinds)}) ?){{1,8}})")


def strip_escapes(text: str) -> str:
    """Without the codes for a terminal's colours, cursor and title."""
    return _ESCAPES.sub("", text)


def clean(text: str) -> str:
    """Whole lines as the tool printed them, each ending in a line feed."""
    if "\r" in text:
        text = _RETURNS.sub("\n", text)
    if "\x1b" in text:
        text = strip_escapes(text)
    if "[0m" in text or "[0;" in text:
        text = _SHOWN_COLOURS.sub("", text)
    if "_bk;t=" in text:
        text = _SHOWN_STAMPS.sub("", text)
    # Web pages turn spaces into no-break ones; serial consoles leave NULs.
    text = text.replace("\ufeff", "").replace("\xa0", " ").replace("\0", "")
    return _prefixes("|" in text).sub("\n", "\n" + text)[1:]
