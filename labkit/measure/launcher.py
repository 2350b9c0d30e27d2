"""The small process that starts and times every child. Run as `python -I -S launcher.py FD`.

A child's peak RSS is never reported below its spawner's, so this imports almost nothing and
holds no data. Requests and replies are marshalled over standard input and output. FD is a pipe
that only the parent holds open: however the parent ends, the children go with it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would load enum and its imports
import _thread
import marshal
import os
import select
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_CUTTABLE = os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_TICK_S = 0.2
# A tick this late means that we were frozen, as by `docker pause`, which sends no signal.
_FROZEN_S = 2
_KEPT_END_BYTES = 2**16
_GRACE_S = 2


class Child:
    """The one child that is running, for the alarm and the lifeline to kill."""

    pid = 0
    timed_out = False
    interrupted = False
    stderr = -1
    most_stderr_bytes = 0
    spawning = _thread.allocate_lock()


class Pauses:
    """How often labkit, or anything that it started, has been seen to stand still."""

    count = 0
    last_tick = time.monotonic()
    stopped: frozenset[str] = frozenset()


def note_pause(*_: object) -> None:
    Pauses.count += 1


def note_late_tick() -> None:
    if time.monotonic() - Pauses.last_tick > _FROZEN_S:
        note_pause()
    Pauses.last_tick = time.monotonic()


def stopped_below(pid: str) -> set[str]:
    """The stopped ones among a process and its descendants. None are seen without /proc."""
    found = set()
    try:
        if stat_fields(pid)[0] == b"T":
            found.add(pid)
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as children:
                for child in children.readall().decode().split():
                    found |= stopped_below(child)
    except (OSError, IndexError, RecursionError):
        pass  # it has just ended
    return found


def stat_fields(pid: str) -> list[bytes]:
    """From the state on."""
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
        return stat.readall().rpartition(b")")[2].split()


def cut_stderr() -> None:
    """Keep both ends of a flood, so that it cannot fill the disk."""
    size = os.fstat(Child.stderr).st_size if Child.stderr >= 0 else 0
    if size > Child.most_stderr_bytes:
        end = os.pread(Child.stderr, _KEPT_END_BYTES, size - _KEPT_END_BYTES)
        os.ftruncate(Child.stderr, _KEPT_END_BYTES)
        os.write(Child.stderr, b"\n[...]\n" + end)


def kill(pid: int, signal: int = _signal.SIGKILL) -> None:
    try:  # noqa: SIM105 (contextlib is too large to load here)
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        pass


def adopted_orphans() -> list[int]:
    orphans = []
    for entry in os.listdir("/proc") if sys.platform == "linux" else []:
        try:
            if entry.isdigit() and int(stat_fields(entry)[1]) == os.getpid():
                orphans.append(int(entry))
        except (OSError, IndexError):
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


def on_interrupt(*_: object) -> None:
    if Child.pid:
        Child.interrupted = True
        kill(-Child.pid, _signal.SIGINT)


def await_descendants(cpu_s: float, rss: int) -> tuple[float, int]:
    """A shell may die of SIGINT at once, while the server behind it is still writing."""
    deadline = time.monotonic() + _GRACE_S
    try:
        while time.monotonic() < deadline:
            pid, _, usage = os.wait4(-1, os.WNOHANG)
            if pid:
                cpu_s, rss = cpu_s + usage.ru_utime + usage.ru_stime, max(rss, usage.ru_maxrss)
            else:
                time.sleep(0.005)
    except ChildProcessError:
        pass
    return cpu_s, rss


def watch(lifeline: int) -> None:
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGALRM, _signal.SIGCONT, _signal.SIGUSR1])
    poll = select.poll()
    poll.register(lifeline, select.POLLIN)
    while not poll.poll(_TICK_S * 1000):
        note_late_tick()
        stopped = frozenset(stopped_below(str(os.getppid())))
        if stopped - Pauses.stopped:
            note_pause()
        Pauses.stopped = stopped
        with Child.spawning:
            try:  # noqa: SIM105
                cut_stderr()
            except OSError:
                pass  # a full disk, which the trial meets too
    Child.spawning.acquire()
    kill_descendants()
    os._exit(0)


def run(
    *,
    program: str,
    argv: list[str],
    env: dict[str, str],
    cwd: str,
    stdin: str,
    stdout: str,
    stderr: str,
    limit_s: float,
    most_stderr_bytes: int,
) -> dict[str, float]:
    os.chdir(cwd)
    streams = [
        os.open(stdin, os.O_RDONLY),
        os.open(stdout, _WRITE, 0o666),
        os.open(stderr, _CUTTABLE, 0o666),
    ]
    actions = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(streams)]
    # Python ignores the first two, and a shell ignores SIGINT for a job in the background.
    ignored = (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT)
    Child.timed_out = Child.interrupted = False
    try:
        with Child.spawning:
            Child.stderr, Child.most_stderr_bytes = streams[2], most_stderr_bytes
            started = time.perf_counter()
            # Not setsid, which conda's Python lacks. This session has no terminal anyway.
            Child.pid = os.posix_spawn(
                program, argv, env, file_actions=actions, setpgroup=0, setsigdef=ignored
            )
        _signal.setitimer(_signal.ITIMER_REAL, limit_s)
        _, status, usage = os.wait4(Child.pid, os.WUNTRACED)
        while os.WIFSTOPPED(status):
            note_pause()
            _, status, usage = os.wait4(Child.pid, os.WUNTRACED)
        elapsed_s = time.perf_counter() - started
        cpu_s, rss = usage.ru_utime + usage.ru_stime, usage.ru_maxrss
        if Child.interrupted:
            cpu_s, rss = await_descendants(cpu_s, rss)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        kill_descendants()
        with Child.spawning:
            cut_stderr()
            Child.stderr = -1
        for fd in streams:
            os.close(fd)
    return {
        "exit_status": os.waitstatus_to_exitcode(status),
        "timed_out": Child.timed_out,
        "elapsed_s": elapsed_s,
        "interrupted": Child.interrupted,
        "cpu_s": cpu_s,
        "peak_rss_bytes": rss * _RSS_UNIT_BYTES,
    }


def reply_to(request: dict[str, object] | None) -> dict[str, float] | int:
    """To None, the count of pauses. To a command, its usage, or why it could not start."""
    if request is None:
        note_late_tick()
        return Pauses.count
    try:
        return run(**request)  # type: ignore[arg-type]
    except OSError as error:
        return error.errno or 0


def main() -> None:
    lifeline = int(sys.argv[1])
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _signal.signal(_signal.SIGALRM, on_alarm)
    _signal.signal(_signal.SIGUSR1, on_interrupt)
    _signal.signal(_signal.SIGCONT, note_pause)
    _thread.start_new_thread(watch, (lifeline,))
    try:
        while True:
            request = marshal.load(sys.stdin.buffer)
            os.write(1, marshal.dumps(reply_to(request)))
    except (EOFError, BrokenPipeError):
        return


if __name__ == "__main__":
    main()
