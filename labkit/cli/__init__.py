"""The `labkit` command: arguments in, one call down, result out."""

import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from labkit.cli.arguments import parse_arguments
from labkit.errors import LabkitError, explained_os_errors
from labkit.workbench import SLOW_IMPORT

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not be UTF-8
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        sys.modules.setdefault(SLOW_IMPORT, None)  # type: ignore[arg-type]
        # Loaded only now: `--help` should not wait for pandas, nor `read` for Jupyter.
        command = pkgutil.resolve_name(f"labkit.cli.{arguments.home}:{arguments.command}_command")
        with explained_os_errors():
            try:
                status: int = command(arguments)
                sys.stdout.flush()
            except BrokenPipeError:  # as in `labkit list | head`
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return 0
        return status
    except LabkitError as error:
        print(f"labkit: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print(
            "\nlabkit: Stopped. Finished trials are kept: to resume, repeat the command with the "
            "run's folder as --out.",
            file=sys.stderr,
        )
        return _INTERRUPTED
