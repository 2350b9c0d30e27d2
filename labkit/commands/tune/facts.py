"""The Haskell program that a command reaches, as a run's manifest keeps it."""

import re
from dataclasses import dataclass

from labkit.measure.records import Facts

# The oldest GHC that knows each flag that not all know.
_SINCE = {"-n": (8, 0), "-qn": (8, 2), "-O": (8, 2), "-xn": (8, 10)}


@dataclass(frozen=True)
class Program:
    """`built_in` is None where the runtime is too old to tell. `given` is the command's own.

    `name` is what the runtime calls itself, and `build_tool` the Cabal or Stack that starts it.
    `reads_ghcrts` is whether a GHCRTS from outside the command gets to this runtime first.
    """

    version: str
    way: str
    built_in: list[str] | None
    given: list[str]
    name: str = ""
    build_tool: str = ""
    reads_ghcrts: bool = True

    @property
    def version_numbers(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)))

    @property
    def is_threaded(self) -> bool:
        return "thr" in self.way.split("_")

    @property
    def has_eventlog(self) -> bool:
        """And takes -ol, which says where it goes."""
        is_linked = self.version_numbers >= (9, 4) or bool({"l", "debug"} & {*self.way.split("_")})
        return is_linked and self.version_numbers >= (8, 8)

    @property
    def default_flags(self) -> list[str]:
        return [*(self.built_in or []), *self.given]

    def knows(self, flag: str) -> bool:
        return all(self.version_numbers >= _SINCE[name] for name in _SINCE if flag.startswith(name))


class TuneFacts(Facts, frozen=True):
    """`words` are the command's, with the placeholder where flags were shown to work."""

    program: Program
    words: list[str]
