"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from labkit.errors import InputError

_PARAMETER_FLAGS = ("-p", "--parameter")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"labkit {version('labkit')}")
        parser.exit()


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    words, parameters = _take_parameters(argv) if argv[:1] == ["run"] else (list(argv), [])
    arguments = _parser().parse_args(words)
    arguments.parameters = parameters
    return arguments


def _take_parameters(argv: Sequence[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """argparse would take a value such as `-qg` for an option, so `-p` is read here."""
    words, parameters = [], []
    remaining = iter(argv)
    for word in remaining:
        if word not in _PARAMETER_FLAGS:
            words.append(word)
            continue
        name, value = next(remaining, ""), next(remaining, None)
        if value is None or "=" in name:
            raise InputError(f"{word} takes a name and a value as two words: {word} rounds 5.")
        parameters.append((name, value))
    return words, parameters


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="labkit",
        description="Re-run published compiler performance studies, and measure your own programs.",
        epilog="Exit status: 0 done, 1 a measurement failed, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, home: str = "commands") -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        added.set_defaults(home=home)
        return added

    reproduce = command("reproduce", "run the studies, and write their reports and an index")
    reproduce.add_argument("names", nargs="*", metavar="NAME", help="a study (default: all)")
    _add_scale(reproduce)
    _add_scheduler(reproduce)
    _add_out(reproduce, "the latest matching one under runs/")
    reproduce.add_argument("--fresh", action="store_true", help="start anew, resuming nothing")

    run = command("run", "run one notebook through papermill")
    run.add_argument("notebook", metavar="NOTEBOOK", help="a name from `labkit list`, or a path")
    run.add_argument(
        *_PARAMETER_FLAGS,
        nargs=2,
        metavar=("NAME", "VALUE"),
        help="set a parameter; write a list as '[a, b]'",
    )
    run.add_argument(
        "-f", "--file", action="append", default=[], metavar="FILE.yaml", help="read parameters"
    )
    _add_scale(run)
    _add_scheduler(run)
    _add_out(run)

    command("list", "list the notebooks with their parameters")

    lab = command("lab", "start JupyterLab on editable copies of the notebooks")
    lab.add_argument("folder", nargs="?", metavar="DIR", help="default: labkit-notebooks")
    lab.add_argument("--port", type=int, help="the port on 127.0.0.1")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")

    _add_read(command("read", "read and diagnose logs and profiles", "reading"))
    _add_compare(command("compare", "compare commands with the first, in rounds", "own_work"))
    _add_tune(command("tune", "find the best RTS flags for a Haskell program", "own_work"))
    _add_rebuilds(command("rebuilds", "show what an edit rebuilds, and why", "own_work"))

    publish = command("publish", "write a static site of runs")
    publish.add_argument("runs", nargs="*", metavar="RUN", help="default: labkit's recorded runs")
    publish.add_argument("--out", required=True, metavar="DIR", help="the site's folder")

    command("doctor", "show the machine, its sources of noise, and the toolchains")
    return parser


def _add_read(read: argparse.ArgumentParser) -> None:
    read.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
    _add_json(read)
    read.add_argument("--out", metavar="DIR", help="also write a report with charts there")


def _add_compare(compare: argparse.ArgumentParser) -> None:
    compare.add_argument("first", metavar="CMD", help="the baseline, quoted; run without a shell")
    compare.add_argument("others", nargs="+", metavar="CMD", help="what to compare with it")
    compare.add_argument("--rounds", type=int, default=10, metavar="N", help="default: 10")
    compare.add_argument(
        "--same-output", action="store_true", help="fail a command whose standard output differs"
    )
    _add_measuring(compare)
    _add_scheduler(compare)


def _add_tune(tune: argparse.ArgumentParser) -> None:
    tune.usage = "labkit tune [OPTION]... -- CMD..."
    add = tune.add_argument
    add("words", nargs="+", metavar="CMD", help="run without a shell; {} marks where flags go")
    add("--goal", choices=["wall", "cpu", "pause"], default="wall", help="default: wall")
    add("--memory-cap", metavar="SIZE", help="the most peak RSS to accept, such as 500m or 2g")
    add("--budget", type=float, default=600, metavar="SECONDS", help="for all runs (default: 600)")
    add("--runs", type=int, default=45, metavar="N", help="before the confirmation (default: 45)")
    add("--stdin", metavar="FILE", help="give this to every run as its standard input")
    add("--reset", metavar="CMD", help="run this, untimed, before every run")
    add("--output", action="append", default=[], metavar="FILE", help="compare this file too")
    add("--any-output", action="store_true", help="check only the exit status")
    add("--ghcrts", action="store_true", help="pass flags in GHCRTS, which children inherit")
    _add_measuring(tune)
    _add_scheduler(tune)


def _add_rebuilds(rebuilds: argparse.ArgumentParser) -> None:
    add = rebuilds.add_argument
    add("project", metavar="DIR", help="a Cabal project or a folder of sources; it is only read")
    add("--edit", action="append", default=[], metavar="FILE", help="default: deep, middle and top")
    add("--kind", choices=["comment", "export"], default="comment", help="default: comment")
    add("--patch", metavar="FILE", help="a unified diff to apply as an edit")
    add("--ghc", metavar="VERSION|PATH", help="default: the ghc on the PATH, else labkit's newest")
    add("--ghc-options", metavar="FLAGS", help="for every module, as in --ghc-options=-O")
    add("--build", metavar="CMD", help="a shell command that builds with the ghc on the PATH")
    add("--no-advice", action="store_true", help="skip the remedies, each of which builds anew")
    add("--rounds", type=int, metavar="N", help="default: 3, or 1 if a build takes over 2 minutes")
    _add_measuring(rebuilds)


def _add_measuring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time-limit", type=float, metavar="SECONDS", help="for each trial")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="of the order in rounds")
    _add_json(parser)
    _add_out(parser)


def _add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="measure on this Dask cluster")


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else")


def _add_scale(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", choices=["smoke", "quick", "paper"], help="default: quick")


def _add_out(parser: argparse.ArgumentParser, default: str = "a new one under runs/") -> None:
    parser.add_argument(
        "--out", metavar="DIR", help=f"folder to fill or resume (default: {default})"
    )
