"""Saved criterion or tasty-bench results, each against the first, benchmark by benchmark."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from labkit.changes import AMOUNT, TIME, format_change
from labkit.commands.read.sources import Log
from labkit.formats.benchmark_rows import MOST_COMPARED, SUITE_FORMATS, numbered
from labkit.formats.views import Listing, shortened
from labkit.measure.stats import Comparison
from labkit.units import counted, format_seconds

_MOST_PRINTED, _MOST_NAMED = 200, 3
_NOISE = (
    "Each range is from the files' own bounds: criterion's interval, or tasty-bench's two standard "
    "deviations. Those do not cover a change in the machine between the runs; `labkit bench` does."
)


@dataclass(frozen=True, kw_only=True)
class Change:
    """`allocated` is a ratio too, and NaN unless both files state it."""

    name: str
    old_s: float
    new_s: float
    time: Comparison
    allocated: float

    @property
    def verdict(self) -> str:
        return self.time.in_words("better", "cannot tell", "worse")

    def record(self) -> dict[str, object]:
        figures = {"ratio": self.time.ratio, "low": self.time.low, "high": self.time.high}
        figures["allocated_ratio"] = self.allocated
        stated = {key: value if math.isfinite(value) else None for key, value in figures.items()}
        return {"name": self.name, **stated, "verdict": self.verdict}


@dataclass(frozen=True, kw_only=True)
class SuiteComparison:
    """`unpaired` are names that the two files give to different numbers of benchmarks."""

    old: Log
    new: Log
    changes: Sequence[Change]
    unmatched: int
    unpaired: Sequence[str]

    def record(self) -> dict[str, object]:
        changes = [each.record() for each in self.changes]
        unpaired = {"unpaired": list(self.unpaired)} if self.unpaired else {}
        return {"against": self.old.file, "changes": changes, **unpaired}

    def sentence(self) -> str:
        verdicts = Counter(each.verdict for each in self.changes)
        said = (
            f"Against {self.old.label}, {self.new.label} is worse in {verdicts['worse']:,} and "
            f"better in {verdicts['better']:,}. "
            f"That is of {counted(len(self.changes), 'benchmark')}."
        )
        return " ".join([said, *self._left_out()])

    def _left_out(self) -> Iterator[str]:
        if self.unmatched:
            yield f"In one file only: {self.unmatched:,}."
        if self.unpaired:
            names = ", ".join(map(shortened, self.unpaired[:_MOST_NAMED]))
            if (more := len(self.unpaired) - _MOST_NAMED) > 0:
                names += f" and {more:,} more"
            yield (
                "Not compared, since the files give one name to different numbers of benchmarks: "
                f"{names}. Name each once."
            )
        for log in (self.old, self.new):
            if log.reading.damage:
                yield f"{log.label} is incomplete."
            if log.reading.figures["rows"] > MOST_COMPARED:
                yield f"Only the first {MOST_COMPARED:,} rows of {log.label} are compared."

    def listing(self) -> Listing:
        """The worst first."""
        ordered = sorted(self.changes, key=lambda c: (-c.time.direction, -c.time.ratio))
        columns = ["benchmark", "before", "after", "change", "verdict", "allocated"]
        rows = [
            [
                shortened(each.name),
                format_seconds(each.old_s),
                format_seconds(each.new_s),
                str(each.time.of(TIME)),
                each.verdict,
                "" if math.isnan(each.allocated) else format_change(each.allocated, AMOUNT),
            ]
            for each in ordered
        ]
        if not any(row[-1] for row in rows):
            columns, rows = columns[:-1], [row[:-1] for row in rows]
        return Listing(columns, rows, self.sentence(), [_NOISE], printed=_MOST_PRINTED)


def compare_suites(logs: Sequence[Log]) -> Iterator[SuiteComparison]:
    """Benchmarks that share a name are paired in order, if both files have as many."""
    suites = [log for log in logs if log.reading.format in SUITE_FORMATS]
    before = _by_name(suites[0]) if len(suites) > 1 else {}
    for log in suites[1:]:
        after = _by_name(log)
        changes: list[Change] = []
        unpaired = []
        for name in (name for name in after if name in before):
            if len(before[name]) == len(after[name]):
                labels = numbered([name] * len(after[name]))
                changes += map(_change, labels, before[name], after[name])
            else:
                unpaired.append(name)
        unmatched = sum(len(before.get(name) or after[name]) for name in before.keys() ^ after)
        yield SuiteComparison(
            old=suites[0], new=log, changes=changes, unmatched=unmatched, unpaired=unpaired
        )


def _by_name(log: Log) -> dict[str, list[dict[str, Any]]]:
    """The rows of each name, from the last run in the file that has it."""
    found: dict[str, list[dict[str, Any]]] = {}
    for row in log.reading.tables.records("benchmarks", MOST_COMPARED):
        alike = found.setdefault(row["name"], [])
        if alike and alike[0].get("run") != row.get("run"):
            alike.clear()
        alike.append(row)
    return found


def _change(name: str, old: dict[str, Any], new: dict[str, Any]) -> Change:
    old, new = ({k: math.nan if v is None else v for k, v in row.items()} for row in (old, new))
    (old_low, old_high), (new_low, new_high) = _bounds(old), _bounds(new)
    ratio = _over(new["mean_s"], old["mean_s"])
    time = Comparison(ratio, _over(new_low, old_high), _over(new_high, old_low), 1, exact=True)
    allocated = _over(new["allocated_bytes"], old["allocated_bytes"])
    return Change(
        name=name, old_s=old["mean_s"], new_s=new["mean_s"], time=time, allocated=allocated
    )


def _bounds(row: dict[str, Any]) -> tuple[float, float]:
    if not math.isnan(row["low_s"]):
        return row["low_s"], row["high_s"]
    margin_s = 2 * row["deviation_s"]
    return max(row["mean_s"] - margin_s, 0), row["mean_s"] + margin_s


def _over(new: float, old: float) -> float:
    if old == 0 and not math.isnan(new):
        return math.inf if new else 1.0
    return new / old if old else math.nan
