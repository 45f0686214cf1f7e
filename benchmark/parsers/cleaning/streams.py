"""Puts together the lines that a CI service or a container runtime split, wrapped or mixed."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import chain

# GitLab marks a line that continues the last one of its stream with "+".
_GITLAB = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{8,20}+Z ([0-9a-f]{2}[OE])([+ ])")
# Kubernetes marks a line that the next one of its stream continues with "P".
_KUBERNETES = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]{8,30}+ (stdout|stderr) ([PF]) ")
_DOCKER_RECORD = re.compile(r'^\{"log":("(?>(?:[^"\\\n]++|\\.)*)"),"stream":.*+\n?', re.MULTILINE)
# How docker compose and kubectl name the container of a line. The first may be in colour.
_CONTAINER = re.compile(
    r"\n(?>(?:\x1b\[[\d;]{0,20}+m){0,3})"
    r"(\w[\w.-]{0,100}+(?<=[-_]\d)(?= ++\|)|\[pod/[\w./-]{1,400}+\])"
)


def untangled(pieces: Iterable[str], clean: Callable[[str], str]) -> list[str]:
    """The cleaned pieces of a log, with all of one container's output before the next one's."""
    by_container: dict[str, list[str]] = {}
    container = ""
    for piece in _rejoined(pieces):
        names = set()
        if "|" in piece or "[pod/" in piece:
            names = set(_CONTAINER.findall("\n" + piece))
        if len(names) > 1:
            for name, text in _by_container(piece).items():
                by_container.setdefault(name, []).append(clean(text))
            continue
        container = next(iter(names), container)
        by_container.setdefault(container, []).append(clean(piece))
    return list(chain.from_iterable(by_container.values()))


def _rejoined(pieces: Iterable[str]) -> Iterable[str]:
    """The last line of a piece waits for the next piece, which may continue it."""
    waiting = ""
    for piece in pieces:
        if '{"log":"' in piece:
            piece = _DOCKER_RECORD.sub(_unwrapped, piece)
        piece = waiting + piece
        if any(mark in piece for mark in ("O+", "E+", "stdout P", "stderr P")):
            piece = _join_parts(piece)
        last = piece.rstrip("\n").rfind("\n") + 1
        if not last:  # One long line must not be copied again with every piece.
            last = len(piece)
        waiting = piece[last:]
        yield piece[:last]
    yield waiting


def _unwrapped(record: re.Match[str]) -> str:
    try:
        text: str = json.loads(record[1])
    except ValueError:
        return record[0]
    return text.encode(errors="replace").decode()


def _join_parts(piece: str) -> str:
    """A part that moves up leaves a blank line, so that the others keep their numbers."""
    lines: list[list[str]] = []
    unfinished: dict[str, list[str]] = {}
    for line in piece.split("\n"):
        parts = [line]
        lines.append(parts)
        head = _GITLAB.match(line) or _KUBERNETES.match(line)
        if not head:
            continue
        stream, flag = head.groups()
        earlier = unfinished.pop(stream, None)
        if earlier and flag != " ":
            earlier.append(parts.pop()[head.end() :])
            parts = earlier
        if flag != "F":
            unfinished[stream] = parts
    return "\n".join(["".join(parts) for parts in lines])


def _by_container(piece: str) -> dict[str, str]:
    lines: dict[str, list[str]] = {}
    for line in piece.split("\n"):
        container = _CONTAINER.match("\n" + line)
        name = container[1] if container else ""
        lines.setdefault(name, []).append(line + "\n")
    return {name: "".join(own) for name, own in lines.items()}
