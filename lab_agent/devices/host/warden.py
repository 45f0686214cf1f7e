"""Runs one command on the host, and sees that none of its processes outlives it, or the agent.

Usage: python -I -S warden.py REPORT_FD[,RULESET_FD] COMMAND...

When its input closes, as it does if the agent dies, the warden kills the command. On Linux it
adopts orphans, so a daemon cannot slip away. It is a small process of its own also because the
kernel counts the memory of the process that forks a program towards that program's peak. It writes
"STATUS PEAK_BYTES" to REPORT_FD. With a ruleset of Landlock's, it confines the command by it.
"""

import _thread
import os
import sys

# The signal and contextlib modules would double the warden's start-up time and memory.
SIGKILL = 9
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
LANDLOCK_RESTRICT_SELF = 446
CAPABILITY_VERSION = 0x20080522
# The unit of ru_maxrss, in bytes.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def confine(ruleset: int) -> None:
    """The warden itself stays outside, where the command cannot signal it."""
    ctypes = __import__("ctypes")
    libc = ctypes.CDLL(None, use_errno=True)
    # A runner asks to be killed first when memory runs out, but /proc will be closed to it.
    with open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    # With its capabilities, an agent that runs as root could undo the rules by other ways.
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
    no_capabilities = (ctypes.c_uint32 * 6)()
    if (
        libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        or libc.capset(header, no_capabilities)
        or libc.syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0)
    ):
        raise OSError(ctypes.get_errno(), "it could not be confined")
    os.close(ruleset)


def start(command: list[str], rulesets: list[int]) -> int:
    child = os.fork()
    if child:
        return child
    signals = __import__("_signal")
    for name in ("SIGINT", "SIGPIPE", "SIGXFSZ"):
        signals.signal(getattr(signals, name), signals.SIG_DFL)
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        for ruleset in rulesets:
            confine(ruleset)
        os.execvp(command[0], command)
    except OSError as error:
        os.write(2, f"{command[0]}: {error.strerror}\n".encode())
        os._exit(127)


def kill(pid: int) -> None:
    try:  # noqa: SIM105
        os.kill(pid, SIGKILL)
    except OSError:
        pass


def kill_when_input_closes(child: int) -> None:
    os.read(0, 1)
    kill(-child)
    kill(child)


def adopted() -> list[int]:
    found = []
    for entry in os.listdir("/proc"):
        if not entry.isdigit():
            continue
        try:
            with open(f"/proc/{entry}/stat", "rb") as stat:
                # The state and the parent follow the name, which may hold brackets of its own.
                _, _, after_name = stat.read().rpartition(b")")
            parent = int(after_name.split()[1])
        except (OSError, IndexError):
            continue
        if parent == os.getpid():
            found.append(int(entry))
    return found


def kill_orphans() -> None:
    """Each one that dies may leave orphans of its own, so this goes on until no child is left."""
    try:
        while True:
            ended, _ = os.waitpid(-1, os.WNOHANG)
            if not ended:
                for orphan in adopted():
                    kill(orphan)
                os.waitpid(-1, 0)
    except ChildProcessError:
        pass


def main() -> None:
    report, *rulesets = [int(number) for number in sys.argv[1].split(",")]
    os.set_inheritable(report, False)
    if sys.platform == "linux":
        __import__("ctypes").CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = start(sys.argv[2:], rulesets)
    _thread.start_new_thread(kill_when_input_closes, (child,))
    ended = peak = 0
    while ended != child:
        ended, status, usage = os.wait4(-1, 0)
        peak = max(peak, usage.ru_maxrss * RSS_UNIT)
    kill(-child)
    kill_orphans()
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        # A shell gives 128 plus the signal.
        code = 128 - code
    os.write(report, f"{code} {peak}".encode())


if __name__ == "__main__":
    main()
