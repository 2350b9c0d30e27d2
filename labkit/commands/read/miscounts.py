"""Signs, in a run's own figures, of the runtime's known errors of accounting."""

from math import inf

from labkit.formats.reading import Reading
from labkit.units import format_bytes, format_quantity

_WRAPPED_BYTES = 2**63
_MEASURABLE_S = 0.05
_NOTABLE_GC_SHARE = 0.3
# Far beyond what one thread copies.
_IMPOSSIBLE_BYTES_PER_S, _SIZEABLE_HEAP_BYTES = 20 * 2**30, 2**25


def miscounts(reading: Reading) -> dict[str, str]:
    """Each figure to distrust, with the reason."""
    figures, found = reading.figures, {}
    if figures.get("max_slop_bytes", 0) >= _WRAPPED_BYTES:
        found["max_slop_bytes"] = "Slop has wrapped around 2^64, as it does under -xn."
    if figures.get("residency_samples") == 0:
        reason = "Residency was never sampled, so its 0 is no measurement."
        found |= dict.fromkeys(("max_residency_bytes", "mean_residency_bytes"), reason)
    elif "concurrent_gc_cpu_s" in figures:
        found["max_residency_bytes"] = "Under -xn, residency reads far above the live data."
    elif figures.get("max_residency_bytes", -1) - figures.get("memory_in_use_bytes", inf) >= 0:
        found["memory_in_use_bytes"] = "Memory in use repeats residency, as in GHC 8.6 and 8.8."
    total_s = figures.get("total_cpu_s", 0)
    is_notable = figures.get("gc_cpu_s", 0) >= _NOTABLE_GC_SHARE * total_s > 0
    if figures.get("stated_gc_pct") == 0 and is_notable:
        share = figures["gc_cpu_s"] / total_s
        found["stated_gc_pct"] = f"%GC time says 0.0%, but the rows give {share:.0%}."
    if (profiling_s := figures.get("heap_profiling_cpu_s", 0)) >= _MEASURABLE_S:
        phases = ("init", "mut", "gc", "retainer_profiling", "heap_profiling", "exit")
        if sum(figures.get(f"{each}_cpu_s", 0) for each in phases) > total_s + profiling_s / 2 > 0:
            found["exit_cpu_s"] = "PROF time is counted again in EXIT."
    if figures.get("capabilities", 1) > 1:
        found |= _sequential_miscounts(reading)
    return found | _missing_major_time(reading)


def _missing_major_time(reading: Reading) -> dict[str, str]:
    figures = reading.figures
    live, longest_s = figures.get("max_residency_bytes", 0), figures.get("major_max_pause_s", inf)
    # Large objects are not copied, and the non-moving collector marks outside its pauses.
    is_copied = figures.get("copied_bytes", 0) >= live >= _SIZEABLE_HEAP_BYTES
    if not is_copied or {"concurrent_gc_cpu_s", "max_sync_pause_s"} & figures.keys():
        return {}
    threads = figures.get("capabilities", 1) if figures.get("major_parallel") else 1
    if reading.format == "eventlog" or live < longest_s * threads * _IMPOSSIBLE_BYTES_PER_S:
        return {}
    reason = (
        f"The split between minor and major collections is suspect: no heap of "
        f"{format_bytes(live)} is collected in {format_quantity(longest_s, 's')}, unless it is "
        "nearly all large arrays."
    )
    split = ("minor_elapsed_s", "major_elapsed_s", "minor_cpu_s", "major_cpu_s")
    return dict.fromkeys(split, reason)


def _sequential_miscounts(reading: Reading) -> dict[str, str]:
    """One thread collects for several capabilities, and is taken for GC thread 0."""
    figures = reading.figures
    found: dict[str, str] = {}
    elapsed_s = figures.get("minor_elapsed_s", 0)
    cpu_s = figures.get("minor_cpu_s", elapsed_s)
    # One thread that is slowed by other work still gets a fair part of a core.
    is_plausible = elapsed_s < _MEASURABLE_S or elapsed_s / 4 <= cpu_s <= 1.5 * elapsed_s
    if figures.get("minor_parallel") == 0 and not is_plausible:
        reason = (
            f"Sequential minor collections are given {format_quantity(cpu_s, 's')} of CPU time "
            f"in {format_quantity(elapsed_s, 's')}, and MUT CPU time absorbs the error."
        )
        found |= dict.fromkeys(("gc_cpu_s", "mut_cpu_s", "minor_cpu_s"), reason)
    is_sequential = not {"work_balance_pct", "work_balance_ratio"} & figures.keys()
    copied, allocated = figures.get("copied_bytes", 0), figures.get("allocated_bytes", 0)
    if is_sequential and not figures.get("minor_parallel") and copied > allocated > 0:
        found["copied_bytes"] = (
            f"Sequential GC on several capabilities copied {format_bytes(copied)} of "
            f"{format_bytes(allocated)} allocated; before GHC 9.0.2 that count can be wrong."
        )
    return found
