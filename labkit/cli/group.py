"""Find the commands: a module of `cli/commands`, or a package of `labkit.commands`, is one.

A command is loaded only when it is named, so that `labkit --help` is instant.
"""

import ast
import pkgutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from labkit import commands
from labkit.cli import commands as without_a_run


def _modules() -> dict[str, str]:
    """By the name of their command."""
    own = sorted(module.name for module in pkgutil.iter_modules(without_a_run.__path__))
    return {
        name.replace("_", "-"): f"{package.__name__}.{name}"
        for package, names in ((commands, commands.command_names()), (without_a_run, own))
        for name in names
    }


def _summary(module: str) -> str:
    spec = find_spec(module)
    assert spec
    source = Path(str(spec.origin)).read_bytes()
    return str(ast.get_docstring(ast.parse(source))).splitlines()[0]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _modules():
            ctx.fail(f"No command {cmd_name!r}. There are: {', '.join(self.list_commands(ctx))}.")
        module = import_module(_modules()[cmd_name])
        if module.__name__.startswith(commands.__name__):
            from labkit.cli.jobs import job_command

            command = job_command(module.STUDY)
        else:
            command = module.command
        command.name, command.help = cmd_name, module.__doc__
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, _summary(home)) for name, home in sorted(_modules().items())]
            )


LABKIT = _Commands(
    "labkit",
    help="Re-run published compiler performance studies, and measure your own programs.",
    epilog="Exit status: 0 done, 1 a measurement failed, 2 bad input, 3 over a --fail-over limit, "
    "4 perhaps over one, 130 interrupted.",
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(package_name="labkit", message="%(prog)s %(version)s")(LABKIT)
