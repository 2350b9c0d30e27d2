"""A command as a user types it: its words and files, where RTS flags go, and what it wrote."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from labkit.errors import InputError
from labkit.files import file_sha256, require_existing

PLACEHOLDER = "{}"

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.S)
_SHELL_OPERATOR = re.compile(r"[|&;<>]+")
_LIBRARY_PATH = "LD_LIBRARY_PATH"
_SYSTEM_FOLDERS = ("/bin/", "/lib/", "/lib64/", "/usr/bin/", "/usr/lib/", "/usr/lib64/")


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
        if not os.path.exists(words[0]):
            place = Path.cwd() if "/" in words[0] else "the PATH"
            advice = f"It is missing: it was looked for in {place}. Check its name."
        raise InputError(f"Cannot run {words[0]!r}. {advice}")
    return words


def program_name(words: Sequence[str]) -> str:
    """Of the first word that is neither `env` nor a variable for it, which may be a secret."""
    names = (os.path.basename(word.strip("'\"")) for word in words if "=" not in word)
    return next((name for name in names if name != "env"), "")


def files_named(words: Sequence[str]) -> dict[str, Path]:
    """The programs, their libraries and the files that arguments name: part of a run's identity.

    The words of a script, as in `sh -c`, count too. Of the system's own, only the first word does.
    """
    programs = {words[0]: str(shutil.which(words[0]))}
    files, search_path = {}, None
    for word in _with_scripts(words[1:]):
        name, _, value = word.partition("=")
        for path in filter(os.path.isfile, (word, value)):
            files[f"the file {path}"] = Path(path).absolute()
        if name == _LIBRARY_PATH:
            search_path = value
        elif (found := shutil.which(word)) and not _is_the_systems(found):
            programs[word] = found
    libraries = [each for path in programs.values() for each in _libraries(path, search_path)]
    return (
        {f"the program {word}": Path(path).absolute() for word, path in programs.items()}
        | files
        | {f"the library {path}": Path(path).absolute() for path in libraries}
    )


def _with_scripts(words: Sequence[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        yield word
        if re.fullmatch(r"-[a-z]*c", before):
            with suppress(ValueError):  # it is no shell's script
                lexer = shlex.shlex(word, posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                yield from _with_scripts(list(lexer))


def _libraries(program: str, search_path: str | None) -> list[str]:
    """A program that is linked dynamically, as by `-dynamic`, can change without its own file."""
    if _is_the_systems(program) or not shutil.which("ldd"):
        return []
    environment = os.environ | ({_LIBRARY_PATH: search_path} if search_path else {})
    listed = subprocess.run(["ldd", program], capture_output=True, env=environment).stdout
    paths = re.findall(r"=> (.+) \(0x", os.fsdecode(listed))
    return [path for path in paths if not _is_the_systems(path)]


def _is_the_systems(path: str) -> bool:
    return os.path.realpath(path).startswith(_SYSTEM_FOLDERS)


def digest_of(output: Path) -> str:
    return f"{output.stat().st_size} bytes, sha256 {file_sha256(output)[:16]}"


def input_file(name: str) -> Path:
    """For standard input, which every run has to be able to read from its start."""
    require_existing(name)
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
