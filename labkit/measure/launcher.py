"""The small process that starts and times every child. Run as `python -I -S launcher.py FD`.

A child's peak RSS is never reported below its spawner's, so this imports almost nothing and
holds no data. Requests and replies are marshalled over standard input and output. FD is a pipe
that only the parent holds open: however the parent ends, the children go with it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would load enum and its imports
import _thread
import marshal
import os
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


class Child:
    """The one child that is running, for the alarm and the lifeline to kill."""

    pid = 0
    timed_out = False
    spawning = _thread.allocate_lock()


def kill(pid: int) -> None:
    try:  # noqa: SIM105 (contextlib is too large to load here)
        os.kill(pid, _signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass


def adopted_orphans() -> list[int]:
    orphans = []
    for entry in os.listdir("/proc") if sys.platform == "linux" else []:
        try:
            with open(f"/proc/{int(entry)}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    orphans.append(int(entry))
        except (OSError, ValueError, IndexError):
            continue
    return orphans


def kill_descendants() -> None:
    """Kill the child's process group and, on Linux, whatever has left that group."""
    if Child.pid:
        kill(-Child.pid)
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for orphan in adopted_orphans():
                    kill(orphan)
                time.sleep(0.001)
    except ChildProcessError:
        Child.pid = 0


def on_alarm(*_: object) -> None:
    if Child.pid:
        Child.timed_out = True
        kill(-Child.pid)


def follow_parent(lifeline: int) -> None:
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGALRM])
    os.read(lifeline, 1)
    Child.spawning.acquire()
    kill_descendants()
    os._exit(0)


def run(
    program: str,
    argv: list[str],
    env: dict[str, str],
    cwd: str,
    stdin: str,
    stdout: str,
    stderr: str,
    limit_s: float,
) -> dict[str, float]:
    os.chdir(cwd)
    streams = [
        os.open(stdin, os.O_RDONLY),
        os.open(stdout, _WRITE, 0o666),
        os.open(stderr, _WRITE, 0o666),
    ]
    actions = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(streams)]
    ignored_by_python = (_signal.SIGPIPE, _signal.SIGXFSZ)
    Child.timed_out = False
    try:
        with Child.spawning:
            started = time.perf_counter()
            # Not setsid, which conda's Python lacks. This session has no terminal anyway.
            Child.pid = os.posix_spawn(
                program, argv, env, file_actions=actions, setpgroup=0, setsigdef=ignored_by_python
            )
        _signal.setitimer(_signal.ITIMER_REAL, limit_s)
        _, status, usage = os.wait4(Child.pid, 0)
        elapsed_s = time.perf_counter() - started
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        kill_descendants()
        for fd in streams:
            os.close(fd)
    return {
        "exit_status": os.waitstatus_to_exitcode(status),
        "timed_out": Child.timed_out,
        "elapsed_s": elapsed_s,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_rss_bytes": usage.ru_maxrss * _RSS_UNIT_BYTES,
    }


def main() -> None:
    lifeline = int(sys.argv[1])
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _signal.signal(_signal.SIGALRM, on_alarm)
    _thread.start_new_thread(follow_parent, (lifeline,))
    try:
        while True:
            request = marshal.load(sys.stdin.buffer)
            reply: dict[str, float] | str
            try:
                reply = run(**request)
            except OSError as error:
                reply = str(error.strerror)
            os.write(1, marshal.dumps(reply))
    except (EOFError, BrokenPipeError):
        return


if __name__ == "__main__":
    main()
