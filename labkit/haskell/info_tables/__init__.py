"""Ask a program what its info tables stand for: which kind of closure, and which source."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from labkit.haskell.linked_code import linked_objects, wrapping
from labkit.measure.experiment import Harness
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc


@dataclass(frozen=True)
class InfoTable:
    """Only a constructor has `pointers` and `constructor`, such as `base:GHC.Maybe.Just`.

    The rest is empty for code that was built without `-finfo-table-map`, as libraries are.
    """

    closure_type: int
    pointers: int
    constructor: str
    symbol: str
    type: str
    label: str
    module: str
    source: str


def info_table_flags() -> list[str]:
    """For each of the program's own modules."""
    return ["-finfo-table-map", "-fdistinct-constructor-tables"]


def info_table_link_flags(ghc: Ghc) -> list[str]:
    return [*linked_objects(ghc, Path(__file__).parent, ["describe.c"]), *wrapping("hs_init_ghc")]


def describe(
    program: Path, addresses: Iterable[int], environment: Mapping[str, str], harness: Harness
) -> dict[int, InfoTable]:
    """Each address must be a real info pointer of a program linked with the flags above."""
    asked = sorted(set(addresses))
    with Scratch() as scratch:
        question, reply = scratch / "question", scratch / "reply"
        question.write_text("".join(f"{each:x}\n" for each in asked), "ascii")
        variables = {**environment, "LABKIT_DESCRIBE": "1"}
        harness.run([program], stdin=question, stdout=reply, env=variables, cwd=scratch)
        texts = reply.read_text("utf-8", errors="replace").split("\0")
    width = len(fields(InfoTable))
    records = (texts[start : start + width] for start in range(0, len(texts) - 1, width))
    return {
        address: InfoTable(int(closure_type), int(pointers), *rest)
        for address, (closure_type, pointers, *rest) in zip(asked, records, strict=True)
    }
