"""What grew and what shrank between two profiles."""

from collections import Counter
from collections.abc import Iterable

from labkit.commands.profile.section import LONGEST_CELL
from labkit.commands.profile.source import file_and_line
from labkit.formats.views import Listing, shortened
from labkit.units import format_quantity

Amounts = Iterable[tuple[str, float]]

_MOST_CHANGES, _SMALLEST_SHARE = 10, 0.005


def place_of(name: str, source: str) -> str:
    """By definition and not by line, since a fix moves lines and changes their text."""
    place = file_and_line(source)
    return f"{name} in {place[0]}" if place else name


def largest_changes(before: Amounts, after: Amounts, unit: str, what: str) -> Listing:
    old, new = _summed(before), _summed(after)
    least = _SMALLEST_SHARE * max(old.total(), new.total())
    moved = [place for place in old | new if abs(new[place] - old[place]) > least]
    moved.sort(key=lambda place: -abs(new[place] - old[place]))
    rows = [
        [
            "grew" if new[place] > old[place] else "shrank",
            *(format_quantity(side[place], unit) for side in (old, new)),
            shortened(place, LONGEST_CELL),
        ]
        for place in moved[:_MOST_CHANGES]
    ]
    return Listing([what, "before", "after", "place"], rows, f"The largest changes in {what}")


def _summed(amounts: Amounts) -> Counter[str]:
    sums = Counter[str]()
    for place, amount in amounts:
        sums[place] += round(amount)
    return sums
