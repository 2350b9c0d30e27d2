"""Numbers with their units, as people read them."""

import math
from collections.abc import Sequence

MISSING = "\N{EN DASH}"

_PREFIXES = {
    "bytes": ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
    "bytes/s": ((2**30, "GiB/s"), (2**20, "MiB/s"), (2**10, "KiB/s"), (1, "B/s")),
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "\N{MICRO SIGN}s"), (1e-9, "ns")),
}


def readable_unit(value: float, unit: str) -> tuple[float, str]:
    """The size and name of the multiple of `unit` that suits `value`."""
    multiples = _PREFIXES.get(unit, ((1, unit),))
    if value == 0:
        return next(multiple for multiple in multiples if multiple[0] == 1)
    return next((multiple for multiple in multiples if abs(value) >= multiple[0]), multiples[-1])


def format_number(value: float) -> str:
    """Three significant digits, or every digit before the point."""
    if math.isnan(value):
        return MISSING
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    decimals = 2 - math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{value:,.{max(decimals, 0)}f}"


def format_quantity(value: float, unit: str) -> str:
    if math.isnan(value):
        return MISSING
    if unit == "count":
        return f"{value:,.1f}".removesuffix(".0")
    if unit == "%":
        return f"{value:.1f}%"
    size, name = readable_unit(value, unit)
    if name == "B":
        return f"{value:,.0f} B"
    return f"{format_number(value / size)} {name}".rstrip()


def format_bytes(count: float) -> str:
    return format_quantity(count, "bytes")


def format_seconds(seconds: float) -> str:
    return format_quantity(seconds, "s")


def format_figures(ratios: Sequence[float]) -> list[str]:
    """Three digits would round 1.002 to 1.00, and hide which side of 1 it is on."""
    is_fine = any(0.995 < each < 1.005 and each != 1 for each in ratios) and max(ratios) < 10
    return [f"{each:.3f}" if is_fine else format_number(each) for each in ratios]


def format_ratio(ratio: float, low: float, high: float) -> str:
    """A ratio, with its interval if it has one."""
    texts = format_figures([ratio] if math.isnan(low) or low == high else [ratio, low, high])
    return "{} ({} to {})".format(*texts) if len(set(texts)) > 1 else texts[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
