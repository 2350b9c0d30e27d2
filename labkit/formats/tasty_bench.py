"""tasty-bench's results: as it prints them, and from `--csv`."""

import re
from collections.abc import Iterator

from labkit.formats.benchmark_csv import Layout, csv_rows
from labkit.formats.benchmark_rows import KEPT_ROWS, SECONDS, Rows, show_benchmarks
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text

_CSV_MARKS = ("Mean (ps)", "mean (ps)", "MEAN (PS)")
_CSV_COLUMNS = {
    "mean (ps)": ("mean_s", 1e-12),
    "2*stdev (ps)": ("deviation_s", 0.5e-12),
    "allocated": ("allocated_bytes", 1),
}
_CSV = Layout(_CSV_COLUMNS, needed=1, has_whole_numbers=True)
PRINTED_MARKS = (" OK", " FAIL")
_FIGURE, _UNIT = r"\d{1,9}(?:\.\d+)?", "[pnuμµm]?s"
# A deviation of 0 is left out. Where the terminal lacks Unicode, no space need follow the +-.
_RESULT = re.compile(
    rf"({_FIGURE}) +(?P<unit>{_UNIT})(?: +(?:±|\+-) *(?P<twice>{_FIGURE}) +({_UNIT})|(?= *(?:,|$)))"
    rf"(?:, +({_FIGURE}) +([KMGTPE]?)B +alloc)?"
)
_OUTCOME = re.compile(r"(.*?): +(?:OK|FAIL)(?: \([\d.]+s\))?")
_LONGEST_LINE = 2000


def _printed(text: Text) -> Iterator[Rows]:
    """Groups are shown by indentation, and joined with dots as in the CSV."""
    rows: Rows | None = None
    groups: list[tuple[int, str]] = []
    name = ""
    # A benchmark may be called `x > 0`, so a quotation's marks go only if the root has them too.
    is_bare = any(line == "All" for _, line in text.lines(keeps_margins=True))
    for number, line in text.indented_lines(keeps_margins=is_bare):
        if not (words := line.strip()) or len(words) > _LONGEST_LINE:
            continue
        if name and (found := _RESULT.match(words)):
            if number == text.unended_line and line.endswith(found["unit"]) and not found["twice"]:
                break  # cut, it may be, before its deviation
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
    stated["deviation_s"] = float(twice) * SECONDS[twice_unit] / 2 if twice else 0.0
    if allocated:
        stated["allocated_bytes"] = float(allocated) * 1024 ** " KMGTPE".index(prefix or " ")
    rows.add(name, **stated)


def _read(text: Text) -> Iterator[Reading]:
    found: list[Rows] = []
    if text.has(*_CSV_MARKS):
        found += csv_rows(text, _CSV)
    if text.has(*PRINTED_MARKS):
        found += _printed(text)
    return (rows.reading("tasty-bench") for rows in found)


FORMATS = [
    TextFormat(
        "tasty-bench",
        "tasty-bench's results",
        marks=[*_CSV_MARKS, *PRINTED_MARKS],
        read=_read,
        show=show_benchmarks,
        kept=KEPT_ROWS,
        listed=["benchmarks"],
    )
]
