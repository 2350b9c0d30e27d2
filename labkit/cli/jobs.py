"""The command of a package in `labkit.commands`, made from its settings and its result."""

import os
import stat
import sys
from functools import partial
from typing import Any

import click

from labkit.charts.text import printable
from labkit.cli.conclusion import conclude
from labkit.cli.flags import flag_for, given_values
from labkit.formats.strict_json import strict_json
from labkit.measure.results import CommandResult
from labkit.measure.study import Study
from labkit.workbench.calls import draw_report, settings_of_call


class _Job(click.Command):
    operand_help = ""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(self.operand_help)
        super().format_options(ctx, formatter)


def job_command(study: Study[Any, CommandResult]) -> click.Command:
    described = study.settings.described().values()
    flags = [flag_for(each) for each in described if each.spelling.place != "notebook only"]
    flags += [
        click.Option(["--json", "is_json"], is_flag=True, help="print JSON, and nothing else"),
        click.Option(["--no-report"], is_flag=True, help="write no report.html or notebook"),
    ]
    command = _Job(study.name, params=flags, callback=partial(_perform, study))
    operands = (each for each in described if each.is_operand)
    command.operand_help = " ".join(
        f"{each.spelling.metavar}: {each.meaning}." for each in operands
    )
    return command


def _perform(
    study: Study[Any, CommandResult], *, is_json: bool, no_report: bool, **parsed: Any
) -> int:
    settings = settings_of_call(study.settings, given_values(study.settings, parsed))
    if "stdin" in parsed and not parsed["stdin"] and _has_input():
        print("Standard input is not passed on. To pass it, give --stdin FILE.", file=sys.stderr)
    result, run = study.perform(settings)
    shown = strict_json(result.as_json()) if is_json else printable(result.text())
    print(shown, flush=True)  # before the report, which takes longer
    if run:
        if not no_report:
            draw_report(run)
        is_for_a_program = is_json or bool(parsed.get("markdown"))
        conclude(run, is_json=is_for_a_program, has_report=not no_report)
    elif not is_json and not no_report:
        print("\nFor a report with charts, add --out DIR.", file=sys.stderr)
    result.require_success()
    return 0


def _has_input() -> bool:
    redirected = (stat.S_IFREG, stat.S_IFIFO)
    return sys.stdin is not None and stat.S_IFMT(os.fstat(0).st_mode) in redirected
