"""The failures that a user can act on. Each message is one line that says what to do."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class LabkitError(Exception):
    """Base of the errors that are shown without a traceback."""

    exit_status = 1

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class InputError(LabkitError):
    """A bad argument, parameter, file or setting. Nothing was measured because of it."""

    exit_status = 2


class MeasurementError(LabkitError):
    """A toolchain, a build or a trial failed."""


class LimitError(LabkitError):
    """All was measured, and a variant is worse than `--fail-over` allows."""

    exit_status = 3


class UndecidedError(LabkitError):
    """A variant seems worse than `--fail-over` allows, and further rounds did not settle it."""

    exit_status = 4


@contextmanager
def explained_os_errors() -> Iterator[None]:
    """Turn a refusal by the operating system into one of labkit's errors."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if error.filename:
            cause = f"{error.filename}: {cause}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cure = "Raise `ulimit -f`" if error.errno == errno.EFBIG else "Free some space"
            raise MeasurementError(
                f"{cause}. {cure} and repeat the command; finished trials are kept."
            ) from error
        raise InputError(f"{cause}. Check the path and its permissions.") from error
