"""The `labkit` command: arguments in, one call down, result out."""

import logging
import sys
from collections.abc import Sequence

import click

from labkit.cli.group import LABKIT
from labkit.cli.signals import handle_signals
from labkit.cli.streams import outlive_readers
from labkit.errors import InputError, LabkitError, explained_os_errors
from labkit.workbench import SLOW_IMPORT

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    handle_signals()
    outlive_readers()
    sys.modules.setdefault(SLOW_IMPORT, None)  # type: ignore[arg-type]
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        with explained_os_errors():
            status = _invoke(words)
            sys.stdout.flush()
        return status
    except LabkitError as error:
        from labkit.masking.secrets import Secrets

        # A message may quote any word. What a run has masked already keeps its number.
        print(f"labkit: {Secrets(words).mask(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        logging.disable()  # asyncio logs the traceback of each task that the stop cut short
        print(
            "\nlabkit: Stopped. Finished trials are kept: to resume, repeat the command with the "
            "run's folder as --out.",
            file=sys.stderr,
        )
        return _INTERRUPTED


def _invoke(words: list[str]) -> int:
    try:
        with LABKIT.make_context("labkit", words) as context:
            return int(LABKIT.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "labkit"
        message = " ".join(error.format_message().split())
        stop = "" if message.endswith((".", "?", ")")) else "."
        raise InputError(f"{message}{stop} See `{command} --help`.") from None
