"""Build the plugin that spares rebuilds under Template Haskell, and print its flags."""

import click

from labkit.workbench.plugin_flags import flags_to_paste


@click.command()
@click.option("--ghc", metavar="VERSION|PATH", help="9.6 to 9.12; by default the project's")
@click.option("--vendor", metavar="DIR", help="write the plugin there as a Cabal package instead")
def command(ghc: str | None, vendor: str | None) -> None:
    print(*flags_to_paste(ghc, vendor), sep="\n")
