"""What the jobs share: a compiler, written input, and programs of our own."""

from pathlib import Path

from labkit.haskell.build import build_program
from labkit.toolchains.ghc import find_ghc

GHC = "9.12.1"


def write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def ours(sources: str, arguments: str, _: Path) -> list[str]:
    flags = ["-O", "-Wall", "-Werror", "-threaded", "-rtsopts"]
    program = build_program(find_ghc(GHC), Path(__file__).with_name(sources), "Jobs.hs", flags)
    return [str(program), *arguments.split()]
