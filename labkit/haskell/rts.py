"""The runtime's statistics as metrics, and which of them it is known to miscount."""

from collections.abc import Mapping, Sequence

from labkit.measure.experiment import Metric, Unit

_PHASES = ("INIT", "MUT", "GC", "EXIT")
_FROM_SUMMARY: dict[str, tuple[str, Unit]] = {
    "allocated": ("allocated_bytes", "bytes"),
    "copied": ("copied_bytes", "bytes"),
    "max residency": ("max_residency_bytes", "bytes"),
    "residency samples": ("residency_samples", "count"),
    "max slop": ("max_slop_bytes", "bytes"),
    "total memory in use": ("memory_in_use_bytes", "bytes"),
    "work balance": ("work_balance_pct", "%"),
    **{
        f"{phase} {clock}": (f"{phase.lower()}_{clock}_s", "s")
        for phase in _PHASES
        for clock in ("cpu", "elapsed")
    },
}
RTS_METRICS = {
    **{name: Metric(unit) for name, (_, unit) in _FROM_SUMMARY.items()},
    "productivity cpu": Metric("%"),
    "productivity elapsed": Metric("%"),
}


def rts_values(summary: Mapping[str, float]) -> dict[str, float]:
    """`RTS_METRICS` from a `+RTS -s` summary."""
    values = {name: summary[key] for name, (key, _) in _FROM_SUMMARY.items() if key in summary}
    for clock in ("cpu", "elapsed"):
        if (total := summary.get(f"total_{clock}_s")) and f"mut_{clock}_s" in summary:
            values[f"productivity {clock}"] = round(100 * summary[f"mut_{clock}_s"] / total, 2)
    return values


def miscounted(version: tuple[int, ...], capabilities: int, flags: Sequence[str]) -> dict[str, str]:
    """Metrics to distrust, with the reason, when one thread collects for several capabilities.

    The runtime reads GC CPU time from GC thread 0 even if another thread collected, and MUT is
    the remainder. Before 9.0.2 it read bytes copied from there too (GHC #19147).
    """
    if capabilities == 1 or not {"-qg", "-qg1", "-qn1"} & set(flags):
        return {}
    metrics = ["GC cpu", "MUT cpu", "productivity cpu", *["copied"] * (version < (9, 0, 2))]
    reason = "the runtime can miscount this when one thread collects for several capabilities"
    return dict.fromkeys(metrics, reason)
