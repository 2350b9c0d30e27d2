"""tasty-bench's results: as it prints them, and from `--csv`."""

import re
from collections.abc import Iterator

from labkit.formats.benchmark_rows import KEPT_ROWS, SECONDS, Rows, csv_rows, show_benchmarks
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text

_CSV_MARKS = ("Mean (ps)", "mean (ps)", "MEAN (PS)")
_CSV_COLUMNS = {
    "mean (ps)": ("mean_s", 1e-12),
    "2*stdev (ps)": ("deviation_s", 0.5e-12),
    "allocated": ("allocated_bytes", 1),
}
_TIME = r"(\d{1,9}(?:\.\d+)?) +([pnuμµm]?s)"
_RESULT = re.compile(
    rf"{_TIME}(?: (?:±|\+-) +{_TIME})?(?:, +(\d{{1,9}}(?:\.\d+)?) +([KMGT]?)B +alloc)?"
)
_OUTCOME = re.compile(r"(.*?): +(?:OK|FAIL)(?: \([\d.]+s\))?")
_LONGEST_LINE = 2000


def _printed(text: Text) -> Iterator[Rows]:
    """Groups are shown by indentation, and joined with dots as in the CSV."""
    rows: Rows | None = None
    groups: list[tuple[int, str]] = []
    name = ""
    for number, line in text.indented_lines():
        if not (words := line.strip()) or len(words) > _LONGEST_LINE:
            continue
        if name and (found := _RESULT.match(words)):
            rows = rows or Rows(number)
            _add_result(rows, name, found)
            name = ""
            continue
        indent = len(line) - len(line.lstrip())
        while groups and groups[-1][0] >= indent:
            groups.pop()
        if outcome := _OUTCOME.fullmatch(words):
            name = ".".join([*(group for _, group in groups), outcome[1]])
        else:
            groups = [*([] if words == "All" else groups), (indent, words)]
            name = ""
    if rows:
        if name:
            rows.damage = "is cut in its last benchmark"
        yield rows


def _add_result(rows: Rows, name: str, found: re.Match[str]) -> None:
    mean, unit, twice, twice_unit, allocated, prefix = found.groups()
    stated = {"mean_s": float(mean) * SECONDS[unit]}
    if twice:
        stated["deviation_s"] = float(twice) * SECONDS[twice_unit] / 2
    if allocated:
        stated["allocated_bytes"] = float(allocated) * 1024 ** " KMGT".index(prefix or " ")
    rows.add(name, **stated)


def _read(text: Text) -> Iterator[Reading]:
    found: list[Rows] = []
    if text.has(*_CSV_MARKS):
        found += csv_rows(text, _CSV_COLUMNS, needed=1)
    if text.has("s ± ", "s +- "):
        found += _printed(text)
    return (rows.reading("tasty-bench") for rows in found)


FORMATS = [
    TextFormat(
        "tasty-bench",
        "tasty-bench's results",
        marks=[*_CSV_MARKS, "s ± ", "s +- "],
        read=_read,
        show=show_benchmarks,
        kept=KEPT_ROWS,
        listed=["benchmarks"],
    )
]
