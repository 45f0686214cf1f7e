"""Picks a launch's lines out of Android's log."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict

from benchmark.core import limits
from lab_agent.devices.base import Output

LOGCAT = 3

# The log is followed into a file, since its buffer is small, and read once more at the end for the
# last lines.
_LOGCAT = 'logcat -v threadtime -v uid -T "$began"'
BEFORE = f"""
began=${{EPOCHREALTIME:-$(date +%s.%N)}} earlier_pids=$(cd /proc && echo [0-9]*)
(become_watcher && exec {_LOGCAT}) >"$root/run/logcat" 2>/dev/null </dev/null &"""
AFTER = f"""
echo "$earlier_pids"
cat "$root/run/logcat"; echo; echo "Read again"; {_LOGCAT} -d </dev/null"""

_LINE = re.compile(
    r"(?P<time>\d\d-\d\d [\d:.]+) +(?P<user>\S+) +"
    r"(?P<rest>(?P<pid>\d+) +\d+ [A-Z] .*?: (?P<message>.*))"
)
# What logging libraries put before a message. It differs between stderr and the log.
_PREFIX = re.compile(r"^[^{]*(?=\{)|^[^\]]{0,200}\] |^[A-Z]+: |^\S+:\d+ ")
_FIRST_APP_UID = 10_000
# Android cuts an entry, all its lines together, at 1,023 bytes or at about 4 KB, by how it was
# logged. Line ends that logcat trims, and a character that was cut in two, go uncounted here.
_MAY_BE_CUT_FROM = 1000
_LONGEST_ENTRY = 8192


class LaunchLog:
    """Passes a command's output on, and then the lines that it wrote only to the log.

    It remembers the printed lines, so that one that was also logged is not counted twice.
    """

    def __init__(self, output: Output, users: list[str], with_apps: bool) -> None:
        self._output = output
        self._users = users
        self._with_apps = with_apps
        self._printed: set[str] = set()
        self._room = limits.OUTPUT_BYTES
        self._unfinished: dict[int, bytes] = defaultdict(bytes)

    def __call__(self, stream: int, data: bytes) -> None:
        self._output(stream, data)
        *lines, rest = (self._unfinished[stream] + data).split(b"\n")
        self._unfinished[stream] = rest[:_LONGEST_ENTRY]
        for line in lines:
            self._remember(line)

    def finish(self, report: str) -> None:
        """Pass on the lines of processes that began during the launch.

        `report` is what AFTER printed.
        """
        for unfinished in self._unfinished.values():
            self._remember(unfinished)
        first_line, _, logs = report.partition("\n")
        earlier_pids = set(first_line.split())
        printed = sorted(self._printed)
        # Each line of an entry has the entry's header.
        sizes: Counter[str] = Counter()
        for line in _logged_lines(logs):
            entry = _LINE.match(line)
            if not entry or entry["pid"] in earlier_pids or not self._is_ours(entry["user"]):
                continue
            message = entry["message"]
            header = line[: entry.start("message")]
            sizes[header] += len(message.encode()) + 1
            if _without_prefix(message) in self._printed:
                continue
            if sizes[header] >= _MAY_BE_CUT_FROM and _begins_a_line(message, printed):
                continue
            self._output(LOGCAT, f"{entry['time']} {entry['rest']}\n".encode())

    def _remember(self, line: bytes) -> None:
        """With its prefix too: where a line is cut, another part of it may look like one."""
        if self._room > 0:
            self._room -= len(line)
            text = line[:_LONGEST_ENTRY].decode(errors="replace").strip()
            self._printed.update((text, _without_prefix(text)))

    def _is_ours(self, user: str) -> bool:
        if user in self._users:
            return True
        return self._with_apps and user.isdecimal() and int(user) >= _FIRST_APP_UID


def _logged_lines(logs: str) -> list[str]:
    """What the follower caught, and then what only the second reading holds."""
    followed, _, read_again = logs.partition("\nRead again\n")
    # The follower was killed, perhaps in the middle of its last line.
    lines = followed.split("\n")[:-1]
    unmatched = Counter(lines)
    for line in read_again.split("\n"):
        if unmatched[line]:
            unmatched[line] -= 1
        else:
            lines.append(line)
    return lines


def _begins_a_line(message: str, sorted_lines: list[str]) -> bool:
    message = message.strip().rstrip("\N{REPLACEMENT CHARACTER}")
    for beginning in (message, _without_prefix(message)):
        at = bisect_left(sorted_lines, beginning)
        if at < len(sorted_lines) and sorted_lines[at].startswith(beginning):
            return True
    return False


def _without_prefix(line: str) -> str:
    return _PREFIX.sub("", line.strip(), count=1)
