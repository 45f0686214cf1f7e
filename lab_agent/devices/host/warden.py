"""Runs one command on the host and sees to it that none of its processes outlives it, or the agent.

Usage: python -I -S warden.py REPORT_FD COMMAND...

When its input closes, as it does if the agent dies, the warden kills the command. On Linux it adopts orphans, so a
daemon cannot slip away. It is a small process of its own also because the kernel counts the memory of the process
that forks a program towards that program's peak. It writes "STATUS PEAK_BYTES" to REPORT_FD.
"""

import _thread
import os
import sys

# The signal and contextlib modules would double the warden's start-up time and memory.
SIGKILL = 9
PR_SET_CHILD_SUBREAPER = 36


def start(command: list[str]) -> int:
    child = os.fork()
    if child:
        return child
    signals = __import__("_signal")
    for name in ("SIGINT", "SIGPIPE", "SIGXFSZ"):
        signals.signal(getattr(signals, name), signals.SIG_DFL)
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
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
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{entry}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(entry))
        except (OSError, IndexError):
            continue
    return found


def main() -> None:
    report = int(sys.argv[1])
    os.set_inheritable(report, False)
    if sys.platform == "linux":
        __import__("ctypes").CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = start(sys.argv[2:])
    _thread.start_new_thread(kill_when_input_closes, (child,))
    ended = peak = 0
    while ended != child:
        ended, status, usage = os.wait4(-1, 0)
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    kill(-child)
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for orphan in adopted():
                    kill(orphan)
                os.waitpid(-1, 0)
    except ChildProcessError:
        pass
    code = os.waitstatus_to_exitcode(status)
    os.write(report, f"{code if code >= 0 else 128 - code} {peak}".encode())


if __name__ == "__main__":
    main()
