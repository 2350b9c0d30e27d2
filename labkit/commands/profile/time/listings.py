"""The tables of the time profile, for the terminal and the report."""

from collections.abc import Callable, Mapping, Sequence

from labkit.commands.profile.section import LONGEST_CELL
from labkit.commands.profile.time.facts import SECONDS, TICKS, Cost, TimeProfile
from labkit.formats.views import Listing, shortened
from labkit.haskell.sampler.frames import Role
from labkit.units import MISSING

_LEAST_SHARE = 0.001
_CALLED = (Role.LIBRARY, Role.FOREIGN, Role.RUNTIME)


def unit_name(profile: TimeProfile) -> str:
    return "time" if profile.work_unit in (SECONDS, TICKS) else profile.work_unit


def costliest(costs: Sequence[Cost], most: int) -> list[Cost]:
    """Never empty for a flat profile, whose largest share may be below the least."""

    def weight(each: Cost) -> float:
        return max(each.charged_share, each.allocation_share or 0, each.total_share or 0)

    ranked = sorted(costs, key=lambda each: (-each.charged_share, -weight(each)))
    return ranked[:1] + [each for each in ranked[1:] if weight(each) >= _LEAST_SHARE][: most - 1]


def own_listing(profile: TimeProfile, most: int) -> Listing:
    """The user's code, beside the collector and waiting."""
    costs = costliest([each for each in profile.time if each.role not in _CALLED], most)
    columns: dict[str, Callable[[Cost], str]] = {
        unit_name(profile): lambda each: _percent(each.charged_share),
        "with callees": lambda each: _percent(each.total_share),
        "allocation": lambda each: _percent(each.allocation_share or None),
        "calls": lambda each: f"{each.calls:,}" if each.calls else MISSING,
        "source": lambda each: each.source or MISSING,
        "in": lambda each: each.name,
        "text": lambda each: each.text,
    }
    note = "The time and allocation of your code include those of the libraries that it calls."
    has_libraries = any(each.share_with_libraries for each in costs)
    return _listing(costs, columns, "The costliest code", [note] if has_libraries else [])


def called_listing(profile: TimeProfile, most: int) -> Listing:
    called = [each for each in profile.time if each.role in _CALLED and each.share >= _LEAST_SHARE]
    columns: dict[str, Callable[[Cost], str]] = {
        "time": lambda each: _percent(each.share),
        "outside your code": lambda each: each.name,
        "kind": lambda each: each.role,
        "most of all from": lambda each: each.called_from or MISSING,
    }
    return _listing(called[:most], columns, "Libraries, foreign calls and the runtime")


def collector_listing(profile: TimeProfile, most: int) -> Listing:
    columns: dict[str, Callable[[Cost], str]] = {
        "time": lambda each: _percent(each.share),
        "in the collector": lambda each: each.name,
        "made at": lambda each: each.source or MISSING,
    }
    return _listing(profile.stacked.collector[:most], columns, "The garbage collector's time")


def _listing(
    costs: Sequence[Cost],
    columns: Mapping[str, Callable[[Cost], str]],
    caption: str,
    notes: Sequence[str] = (),
) -> Listing:
    """Without the columns that say nothing."""
    cells = {
        name: [shortened(cell(c), LONGEST_CELL) for c in costs] for name, cell in columns.items()
    }
    kept = {name: column for name, column in cells.items() if set(column) - {MISSING, ""}}
    return Listing(list(kept), list(zip(*kept.values(), strict=True)), caption, notes)


def _percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}"
