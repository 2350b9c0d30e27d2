"""The five strategies. Each is the one before it with one thing changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from labkit.studies.recompilation.engine.cache import Record


class Dependencies(Protocol):
    """What a strategy may ask about one module. Each answer becomes a dependency of it."""

    def sources_below(self) -> dict[str, str]: ...
    def interfaces_below(self) -> dict[str, str]: ...
    def core_reached(self, modules: list[str]) -> dict[str, str]: ...
    def definitions_reached(self, names: list[str]) -> dict[str, str]: ...


def any_dependency(below: Dependencies, record: Record) -> dict[str, str]:
    return below.sources_below()


def modules_used(below: Dependencies, record: Record) -> dict[str, str]:
    return below.core_reached(record.splice_calls or [])


def definitions_used(below: Dependencies, record: Record) -> dict[str, str]:
    # A name looked up by its spelling, or a list of instances, can change with any interface.
    environment = below.interfaces_below() if record.splice_saw_environment else {}
    return below.definitions_reached(record.splice_names) | environment


@dataclass(frozen=True)
class Strategy:
    name: str
    splice_inputs: Callable[[Dependencies, Record], dict[str, str]]
    """Fingerprints by description. A module with splices is rebuilt when they change."""
    fingerprints: tuple[str, ...] = ()
    """What the worker must compute for `splice_inputs`."""
    keeps_previous_value: bool = False
    serializes_core: bool = False
    bytecode_on_demand: bool = False

    @property
    def cache_kind(self) -> str:
        """Strategies of one kind write the same files."""
        return self.splice_inputs.__name__ + ("+core" if self.serializes_core else "")


BASELINE = Strategy("baseline", splice_inputs=any_dependency)
AVOID_RECOMPILE = replace(
    BASELINE,
    name="avoid-recompile",
    splice_inputs=modules_used,
    fingerprints=("core-hash",),
    keeps_previous_value=True,
)
SERIALIZE_CORE = replace(AVOID_RECOMPILE, name="serialize-core", serializes_core=True)
ON_DEMAND_BYTECODE = replace(SERIALIZE_CORE, name="on-demand-bytecode", bytecode_on_demand=True)
PER_DEFINITION = replace(
    ON_DEMAND_BYTECODE,
    name="per-definition",
    splice_inputs=definitions_used,
    fingerprints=("definitions", "inspections"),
)

STRATEGIES = {
    strategy.name: strategy
    for strategy in (BASELINE, AVOID_RECOMPILE, SERIALIZE_CORE, ON_DEMAND_BYTECODE, PER_DEFINITION)
}
