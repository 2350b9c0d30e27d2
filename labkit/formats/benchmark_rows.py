"""What the results of criterion and tasty-bench have in common."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence

from labkit.formats.columns import Tables, Texts
from labkit.formats.reading import Reading
from labkit.formats.views import Bars, Listing, View, only_the_first, shortened
from labkit.units import MISSING, format_bytes, format_seconds

SUITE_FORMATS = ("criterion", "tasty-bench")
# A run folder keeps as many as are compared, so that its report says what the terminal did.
MOST_COMPARED = 10_000
KEPT_ROWS = {"benchmarks": MOST_COMPARED}
SECONDS = {
    "as": 1e-18,
    "fs": 1e-15,
    "ps": 1e-12,
    "ns": 1e-9,
    "us": 1e-6,
    "μs": 1e-6,
    "µs": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
}

_COLUMNS = ("mean_s", "low_s", "high_s", "deviation_s", "allocated_bytes")
_PRINTED, _DRAWN = 60, 20


class Rows:
    """Each benchmark is of a `run`, counted from 1, since a file may have been appended to."""

    def __init__(self, line: int) -> None:
        self.line, self.damage = line, ""
        self.names = Texts()
        self.total_s = 0.0
        self._figures = {name: array("d") for name in _COLUMNS}
        self._run, self._runs = 1, array("i")

    def begin_run(self) -> None:
        if self._runs:
            self._run = self._runs[-1] + 1

    def add(self, name: str, **figures: float) -> None:
        """Raises ValueError for what cannot be a time or a size. All but the mean may be NaN."""
        is_wrong = any(value < 0 or value == math.inf for value in figures.values())
        if is_wrong or math.isnan(figures["mean_s"]):
            raise ValueError(name)
        self.names.append(name.replace("\n", " "))
        for column, values in self._figures.items():
            values.append(figures.get(column, math.nan))
        self._runs.append(self._run)
        self.total_s += figures["mean_s"]

    def reading(self, format_name: str) -> Reading:
        tables = Tables(benchmarks={"name": self.names, **self._figures, "run": self._runs})
        notes = []
        if self._runs and self._runs[-1] > 1:
            notes.append(
                f"It holds {self._runs[-1]:,} runs, one after another. Of a benchmark that is in "
                "several, a comparison takes the last."
            )
        figures: dict[str, float] = {"rows": len(self.names)}
        return Reading(format_name, figures, tables, self.damage, self.line, notes=notes)


def numbered(names: Sequence[str]) -> list[str]:
    """Benchmarks that share a name, told apart by their order."""
    counts = Counter(names)
    seen: Counter[str] = Counter()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(f"{name} (#{seen[name]})" if counts[name] > 1 else name)
    return labels


def show_benchmarks(reading: Reading) -> list[View]:
    if not (found := reading.tables.records("benchmarks", MOST_COMPARED)):
        return []
    for row, label in zip(found, numbered([row["name"] for row in found]), strict=True):
        row["name"] = label
    rows = [
        [
            shortened(row["name"]),
            format_seconds(row["mean_s"]),
            _interval(row["low_s"], row["high_s"]),
            format_seconds(row["deviation_s"]),
            format_bytes(row["allocated_bytes"]),
        ]
        for row in found
    ]
    columns = ["benchmark", "mean", "its interval", "standard deviation", "allocated"]
    stated = [place for place in range(len(columns)) if any(row[place] != MISSING for row in rows)]
    notes = only_the_first(len(rows), reading.figures["rows"], "benchmarks")
    slowest = sorted(((row["name"], row["mean_s"]) for row in found), key=lambda bar: -bar[1])
    return [
        Bars("Mean time of the slowest", "s", slowest[:_DRAWN]),
        Listing(
            [columns[n] for n in stated],
            [[row[n] for n in stated] for row in rows],
            notes=notes,
            printed=_PRINTED,
        ),
    ]


def _interval(low_s: float, high_s: float) -> str:
    return MISSING if math.isnan(low_s) else f"{format_seconds(low_s)} to {format_seconds(high_s)}"
