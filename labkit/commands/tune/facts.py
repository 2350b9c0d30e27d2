"""The Haskell program that a command reaches, as a run's manifest keeps it."""

from dataclasses import dataclass

from labkit.measure.records import Facts
from labkit.running.runtime import Runtime

# The oldest GHC that knows each flag that not all know.
_SINCE = {"-n": (8, 0), "-qn": (8, 2), "-O": (8, 2), "-xn": (8, 10)}


@dataclass(frozen=True)
class Program(Runtime):
    """`given` has the command's own RTS flags.

    `name` is what the runtime calls itself, and `build_tool` the Cabal or Stack that starts it.
    `reads_ghcrts` is whether a GHCRTS from outside the command gets to this runtime first.
    """

    given: list[str]
    name: str = ""
    build_tool: str = ""
    reads_ghcrts: bool = True

    @property
    def can_log_pauses(self) -> bool:
        """That takes -ol, which says where the eventlog goes."""
        return self.has_eventlog and self.version_numbers >= (8, 8)

    @property
    def default_flags(self) -> list[str]:
        return [*(self.built_in or []), *self.given]

    def knows(self, flag: str) -> bool:
        return all(self.version_numbers >= _SINCE[name] for name in _SINCE if flag.startswith(name))


class TuneFacts(Facts, frozen=True):
    """`words` are the command's, with the placeholder where flags were shown to work."""

    program: Program
    words: list[str]
