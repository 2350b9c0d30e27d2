"""Build a small server to try `tune` and `compare` on, and print its path."""

import click

from labkit.haskell.example_server import example_server


@click.command()
def command() -> None:
    print(example_server())
