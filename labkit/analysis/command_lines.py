"""A command as a user types it: its words and files, where RTS flags go, and what it wrote."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from labkit.errors import InputError
from labkit.files import file_sha256

PLACEHOLDER = "{}"

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.S)
_SHELL_OPERATOR = re.compile(r"[|&;<>]+")
_MOST_BYTES_READ = 2**20


def split_command(command: str) -> list[str]:
    """The words of `command`, or a refusal where it would need a shell or cannot start."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"Cannot split {command!r} into words: {str(error).lower()}.") from None
    if not words or "\0" in command:
        raise InputError(f"{command!r} is not a command. Give each as one quoted argument.")
    if operator := _SHELL_OPERATOR.search(_QUOTED.sub(" ", command)):
        raise InputError(
            f"Commands run without a shell, so {operator[0]!r} would be a plain argument. "
            f"Write: sh -c {shlex.quote(command)}"
        )
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    if shutil.which(words[0]) is None:
        if "=" in words[0]:
            raise InputError(
                f"Commands run without a shell. To set a variable, write: env {command}"
            )
        advice = "Make it executable, and write ./ before a program in this folder."
        advice = advice if os.path.isfile(words[0]) else "Check its name and the PATH."
        raise InputError(f"Cannot run {words[0]!r}. {advice}")
    return words


def files_named(words: Sequence[str]) -> dict[str, Path]:
    """The program, and every argument that names a file: part of a run's identity."""
    files = {f"the program {words[0]}": Path(str(shutil.which(words[0]))).absolute()}
    for word in words[1:]:
        for path in (word, word.partition("=")[2]):
            if os.path.isfile(path):
                files[f"the file {path}"] = Path(path).absolute()
    return files


def digest_of(output: Path) -> str:
    return f"{output.stat().st_size} bytes, sha256 {file_sha256(output)[:16]}"


def start_of(output: Path) -> str:
    """As much as is worth searching or showing, of output that may have any size."""
    with output.open("rb") as file:
        return file.read(_MOST_BYTES_READ).decode(errors="replace")


def input_file(name: str) -> Path:
    """For standard input, which every run has to be able to read from its start."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"{name} is not a file. Every run reads the input anew, so save it to one."
        )
    return path.absolute()


def places_for_flags(words: Sequence[str]) -> list[list[str]]:
    """The command with the placeholder at each place to try, the likeliest first.

    A runtime reads no flag after a `--`, but that may be a wrapper's, which hands on the rest.
    """
    if PLACEHOLDER in words:
        return [list(words)]
    ends = [place for place, word in enumerate(words) if word in ("--", "--RTS")]
    return [[*words[:place], PLACEHOLDER, *words[place:]] for place in (*ends, len(words))]


def with_flags(words: Sequence[str], flags: Sequence[str]) -> list[str]:
    marked = places_for_flags(words)[0]
    place = marked.index(PLACEHOLDER)
    section = ["+RTS", *flags, "-RTS"] if flags else []
    return [*marked[:place], *section, *marked[place + 1 :]]
