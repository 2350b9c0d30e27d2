"""A function per command, which returns its exit status. Progress goes to standard error."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

import pandas as pd

import labkit
from labkit.charts.text import plain_table
from labkit.cli.conclusion import conclude
from labkit.cli.parameter_files import read_parameters
from labkit.errors import InputError
from labkit.measure.claims import tally
from labkit.measure.run_folder import CLAIMS
from labkit.units import format_number, format_ratio
from labkit.workbench.index import INDEX
from labkit.workbench.jupyter import DEFAULT_FOLDER, prepare_lab

_CLAIMS_PRINTED = 12


def reproduce_command(arguments: Namespace) -> int:
    claims = labkit.reproduce(
        arguments.names,
        scale=arguments.scale,
        out=arguments.out,
        fresh=arguments.fresh,
        scheduler=arguments.scheduler,
    )
    for study, rows in claims.groupby("study", sort=False):
        _print_claims(str(study), rows)
    print(f"Reports: {claims.attrs['folder'] / INDEX}")
    errors = claims.attrs["errors"]
    if errors:
        print(f"labkit: Failed: {', '.join(errors)}. The causes are above.", file=sys.stderr)
    return max((int(error.exit_status) for error in errors.values()), default=0)


def run_command(arguments: Namespace) -> int:
    parameters: dict[str, object] = {}
    for file in arguments.file:
        parameters |= read_parameters(Path(file).expanduser())
    names = [name for name, _ in arguments.parameters]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"-p {repeated[0]} is given twice. Give it once; write a list as '[a, b]'."
        )
    parameters |= dict(arguments.parameters)
    run = labkit.run(
        arguments.notebook,
        parameters,
        scale=arguments.scale,
        out=arguments.out,
        scheduler=arguments.scheduler,
    )
    if (run.folder / CLAIMS).exists():
        _print_claims(run.manifest.notebook, run.claims)
    return conclude(run)


def list_command(_: Namespace) -> int:
    for (name, title), rows in labkit.notebooks().groupby(["notebook", "title"], sort=False):
        defaults = [
            value if isinstance(value, str) else json.dumps(value) for value in rows["default"]
        ]
        _print_section(f"{name}: {title}", rows.assign(default=defaults).iloc[:, 2:])
    return 0


def lab_command(arguments: Namespace) -> int:
    argv, environment = prepare_lab(
        arguments.folder or DEFAULT_FOLDER, port=arguments.port, browser=not arguments.no_browser
    )
    os.execve(argv[0], argv, environment)  # so that signals and the terminal reach Jupyter itself


def publish_command(arguments: Namespace) -> int:
    labkit.publish(arguments.runs, out=arguments.out)
    print(f"Site: {Path(arguments.out) / INDEX}")
    return 0


def doctor_command(_: Namespace) -> int:
    for section, rows in labkit.doctor().groupby("section", sort=False):
        shown = rows.iloc[:, 1:] if rows["advice"].any() else rows.iloc[:, 1:-1]
        _print_section(str(section).capitalize(), shown, header=False)
    return 0


def _print_section(heading: str, table: pd.DataFrame, *, header: bool = True) -> None:
    lines = plain_table(table).splitlines()[0 if header else 1 :]
    print(heading, *(f"  {line}" for line in lines), "", sep="\n")


def _print_claims(study: str, claims: pd.DataFrame) -> None:
    if claims.empty:
        return
    rest = f"; the first {_CLAIMS_PRINTED} of {CLAIMS}" if len(claims) > _CLAIMS_PRINTED else ""
    first = claims.head(_CLAIMS_PRINTED)
    shown = {
        "verdict": first["verdict"],
        "published": first["published"].map(format_number),
        "this run": list(map(format_ratio, first["measured"], first["low"], first["high"])),
        "claim": first["claim"],
    }
    _print_section(f"{study}: {tally(claims['verdict'])}{rest}", pd.DataFrame(shown))
