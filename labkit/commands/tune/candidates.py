"""Every setting that the forecast is asked about: cores, by nursery, by old generation."""

from dataclasses import replace
from itertools import product

from labkit.commands.tune.forecast import Forecast
from labkit.commands.tune.guesses import Position
from labkit.haskell.rts_flags import Flags, size_text

_MIB = 2**20
_NURSERIES_BYTES = [2**power for power in range(19, 29)]  # 512k to 256m
_CHUNKED_NURSERIES_BYTES = (4 * _MIB, 8 * _MIB)  # the runtime splits larger ones by itself
_NEGLIGIBLE = 0.01
_WORTH_MORE_CORES = 0.2  # of the time in GC, for a program that has no other use for them


def parallelism_check(now: Position) -> Flags:
    """A setting at which only the program's own threads can keep several cores busy."""
    if not now.program.is_threaded or now.cores == 1 or now.goal == "cpu":
        return ()
    return now.after((f"-N{now.cores}", "-qg"))


def candidates(now: Position, forecast: Forecast) -> list[Flags]:
    """Those that should fit into the memory that there is."""
    start = replace(now, flags=())
    most_bytes = now.statistics["peak RSS"] + now.room_bytes
    found: list[Flags] = []
    for cores, size in product(_cores(now, forecast), _NURSERIES_BYTES):
        young = (*cores, f"-A{size_text(size)}")
        changes = [young]
        if forecast.is_parallel and size in _CHUNKED_NURSERIES_BYTES:
            changes.append((*young, f"-n{size_text(size / 4)}"))
        if forecast.major_s(young) > _NEGLIGIBLE * forecast.outside_gc_s:
            changes += [(*young, old) for old in _old_generations(forecast)]
        found += map(start.after, changes)
    return [flags for flags in dict.fromkeys(found) if forecast.memory_bytes(flags) <= most_bytes]


def _cores(now: Position, forecast: Forecast) -> list[Flags]:
    if not now.program.is_threaded:
        return [()]
    choices: list[Flags] = [("-N1",)]
    if now.cores == 1:
        return choices
    every = f"-N{now.cores}"
    if forecast.is_parallel:
        choices += [(every, "-qg0"), (every, "-qg1"), (every, "-qg")]
        if now.cores >= 4:
            choices += [(f"-N{now.cores // 2}", "-qg0"), (every, "-qg0", f"-qn{now.cores // 2}")]
    elif forecast.gc_share > _WORTH_MORE_CORES and now.goal != "cpu":
        few = f"-N{min(now.cores, 4)}"
        choices += [(few, "-qg0"), (few, "-qg1")]
    return choices


def _old_generations(forecast: Forecast) -> list[str]:
    """Sized by the default's residency, so that they stay the same through a search."""
    live_bytes = max(forecast.default["max residency"], 16 * _MIB)
    return [*(f"-O{size_text(factor * live_bytes)}" for factor in (2, 8)), "-F4"]
