"""Plans a launch's folder on a device, and the device's cache of large files.

Android lets its shell make no hard links, and apps follow no symbolic ones. So a cached file is
moved into the launch's folder, and moved back afterwards. Its time of change is made from its
hash: any other time shows that a program wrote to it, or put another file in its place.
"""

import tarfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import NamedTuple

from lab_agent.devices.base import DeviceError, LocalFile

# A smaller file crosses USB in about the time that a phone takes to start `mv`, so it is not
# cached.
CACHED_FROM = 256 * 1024
# The cache gives way until this much of the disk is free for a launch's outputs.
_SPARE = 500 * 10**6
# The tar of Android 7 to 9 reads a file's size into 32 bits with a sign.
_TOO_LARGE_FOR_TAR = 2**31
_EPOCH = 10**9
_CHUNK = 2**18
_FOLDERS_A_COMMAND = 100
# Nothing reads what is printed while the archive is sent, so tar's complaints must be few.
# Without -o, the tar of older Androids tries to give each file to root, and fails.
_UNPACK = 'said=$(tar -xof - 2>&1) || { echo "$said" | head -n 3 >&2; false; }'
_DRAIN = "); status=$?; cat >/dev/null; exit $status"

# These run in the lab's folder.
TAKE_BACK = """
[ ! -f lent ] || sh lent 2>/dev/null
rm -rf lent job run 2>/dev/null || { chmod -R u+rwx job; rm -rf lent job run; }"""
LIST_CACHE = "stat -f -c '%a %S' . && { stat -c '%n %s %Y %z' cache/* 2>/dev/null; :; }"


@dataclass(frozen=True)
class Script:
    """A file that the lab writes itself."""

    name: str
    text: str


@dataclass
class Staging:
    """`script` unpacks `archive()`. `copies` make the files that have another's content."""

    script: str = ""
    sent: list[LocalFile | Script] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)

    def pushes(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Scripts to run in the lab's folder, in this order, each with its input."""
        yield self.script, self.archive()
        for file in self.sent:
            if isinstance(file, LocalFile) and _is_sent_apart(file):
                yield _script([_fill(file)]), _chunks(file.path)
        if self.copies:
            yield _script(self.copies), iter(())

    def archive(self) -> Iterator[bytes]:
        """The files as one tar stream, in chunks large enough to be worth sending."""
        pending = bytearray()
        for file in self.sent:
            for piece in _member(file):
                pending += piece
                if len(pending) >= _CHUNK:
                    yield bytes(pending)
                    pending.clear()
        yield bytes(pending) + bytes(2 * tarfile.BLOCKSIZE)


class _Cacheable(NamedTuple):
    """A large file of the launch. `target` is its path in the lab's folder, as shell text."""

    target: str
    size: int


def plan_staging(files: Sequence[LocalFile | Script], listing: str, capacity: int) -> Staging:
    """`listing` is what LIST_CACHE printed."""
    free, cached = _read_listing(listing)
    staging = Staging()
    moves = []
    cacheable: dict[str, _Cacheable] = {}
    incoming = 0
    for file in files:
        if isinstance(file, Script):
            staging.sent.append(file)
            continue
        size = file.path.stat().st_size
        target = quote(f"job/{file.name}")
        if file.sha256 and size >= CACHED_FROM:
            if file.sha256 in cacheable:
                original = cacheable[file.sha256].target
                staging.copies.append(f"cp {original} {target} && chmod 555 {target}")
                incoming += size
                continue
            cacheable[file.sha256] = _Cacheable(target, size)
            if cached.get(file.sha256) == size:
                del cached[file.sha256]
                moves.append(f"mv cache/{file.sha256} {target} && chmod 555 {target}")
                continue
        staging.sent.append(file)
        incoming += size

    returns, cache_room = _plan_returns(cacheable, capacity)
    cached_bytes = sum(size or 0 for size in cached.values())
    disk_room = cached_bytes + free - incoming - _SPARE
    steps = _plan_evictions(cached, cacheable, min(cache_room, disk_room))
    steps += _plan_folders(files)
    if returns:
        steps.append(write_file("lent", "\n".join(returns)))
    steps += moves
    if staging.sent:
        steps.append(_UNPACK)
    staging.script = _script(steps)
    return staging


def _plan_returns(cacheable: dict[str, _Cacheable], capacity: int) -> tuple[list[str], int]:
    """The moves into the cache after the launch, and the bytes that they leave for other files."""
    returns = []
    room = capacity
    for sha256, file in cacheable.items():
        if file.size <= room:
            room -= file.size
            returns.append(f"mv {file.target} cache/{sha256}")
    return returns, room


def _plan_evictions(
    cached: dict[str, int | None], cacheable: dict[str, _Cacheable], room: int
) -> list[str]:
    """Removes what was changed, what is sent anew, and what no longer fits."""
    evictions = []
    for name, size in cached.items():
        if size is None or name in cacheable or size > room:
            evictions.append("rm -rf " + quote(f"cache/{name}"))
        else:
            room -= size
    return evictions


def _plan_folders(files: Sequence[LocalFile | Script]) -> list[str]:
    needed = {"job"}
    for file in files:
        parent = PurePosixPath("job", file.name).parent
        needed.add(quote(str(parent)))
    folders = sorted(needed)
    steps = []
    for start in range(0, len(folders), _FOLDERS_A_COMMAND):
        steps.append("mkdir -p " + " ".join(folders[start : start + _FOLDERS_A_COMMAND]))
    return steps


def _script(steps: list[str]) -> str:
    """It reads its input to the end, so that a failure gives its message and no broken pipe."""
    body = "".join(f"{{ {step}\n}} || exit\n" for step in steps)
    return f"(\n{body}{_DRAIN}"


def _is_sent_apart(file: LocalFile) -> bool:
    return file.path.stat().st_size >= _TOO_LARGE_FOR_TAR


def _fill(file: LocalFile) -> str:
    """Replaces the empty file that tar made, and keeps its time: an old touch can set no other."""
    target = quote(f"job/{file.name}")
    steps = [
        "cat >job/.incoming",
        f"touch -r {target} job/.incoming",
        f"chmod {_mode(file):o} job/.incoming",
        f"mv -f job/.incoming {target}",
    ]
    return " && ".join(steps)


def _mode(file: LocalFile) -> int:
    return 0o555 if file.sha256 else 0o755


def write_file(path: str, text: str) -> str:
    """Shell text that writes a file. `path` is shell text too."""
    end = "END_OF_FILE"
    while end in text:
        end += end
    return f"cat >{path} <<'{end}'\n{text}\n{end}"


def _read_listing(listing: str) -> tuple[int, dict[str, int | None]]:
    """Free bytes, and the size of each cached file, the last used first.

    A file that was changed has no size.
    """
    try:
        disk, *rows = [line.split(maxsplit=3) for line in listing.splitlines()]
        blocks, block_size = disk
        cached: dict[str, int | None] = {}
        # A move sets the time of the last change of status, which so is the time of the last use.
        for path, size, changed, _ in sorted(rows, key=lambda row: row[3], reverse=True):
            name = path.removeprefix("cache/")
            cached[name] = int(size) if changed == str(_stamp(name)) else None
        return int(blocks) * int(block_size), cached
    except (ValueError, IndexError):
        raise DeviceError(
            f"The device's cache cannot be listed: stat printed {listing[:200]!r}."
        ) from None


def _stamp(sha256: str | None) -> int:
    return _EPOCH + int.from_bytes((sha256 or "").encode()) % 499_999_993


def _member(file: LocalFile | Script) -> Iterator[bytes]:
    header = tarfile.TarInfo(f"job/{file.name}")
    if isinstance(file, Script):
        text = file.text.encode()
        header.size = len(text)
        header.mode = 0o755
        header.mtime = _EPOCH
        content: Iterable[bytes] = [text]
    else:
        header.mode = _mode(file)
        header.mtime = _stamp(file.sha256)
        content = []
        if not _is_sent_apart(file):
            header.size = file.path.stat().st_size
            content = _chunks(file.path)
    yield header.tobuf(tarfile.GNU_FORMAT, "utf-8")
    yield from content
    yield bytes(-header.size % tarfile.BLOCKSIZE)


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk
