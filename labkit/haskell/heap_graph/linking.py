"""How the walker gets into a program, and how it is switched on."""

from pathlib import Path

from labkit.haskell.linked_code import linked_objects, wrapping
from labkit.toolchains.ghc import Ghc

SOURCES = Path(__file__).parent / "runtime"
WALK = ("walk.c", "memory.c")

_SNAPSHOTS = ("moments.c", "snapshot.c", "groups.c", "values.c", "lines.c")


def walker_link_flags(ghc: Ghc) -> list[str]:
    objects = linked_objects(ghc, SOURCES, [*WALK, *_SNAPSHOTS])
    wrapped = wrapping("initScheduler", "select", "traceUserMarker")
    return [*objects, *wrapped, "-optl-lrt", "-optl-pthread"]


def walker_environment(folder: Path, ask_after_s: float | None = None) -> dict[str, str]:
    asking = {"LABKIT_HEAP_ASK_MS": str(round(1000 * ask_after_s))} if ask_after_s else {}
    return {"LABKIT_HEAP": str(folder), **asking}
