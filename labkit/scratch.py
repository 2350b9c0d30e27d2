"""Temporary folders that outlive no run for long, not even a killed one."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

_PREFIX = "labkit-scratch-"


class Scratch:
    """The folder goes with this object, or at the end of a `with`. Only its owner can read it."""

    def __init__(self) -> None:
        _remove_abandoned()
        # It takes its name once it is locked, so that no other labkit finds it abandoned.
        draft = Path(tempfile.mkdtemp(prefix="labkit-")).resolve()
        lock = os.open(draft, os.O_RDONLY)
        _hold(lock)
        self.path = draft.rename(draft.with_name(draft.name.replace("labkit-", _PREFIX, 1)))
        self.remove = weakref.finalize(self, _release, self.path, lock)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def _hold(lock: int) -> None:
    import fcntl  # not on Windows, where labkit still reads and draws

    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _release(folder: Path, lock: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, another user's, or just gone
            lock = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                _hold(lock)
                if os.fstat(lock).st_uid == os.getuid():
                    shutil.rmtree(folder)
            finally:
                os.close(lock)
