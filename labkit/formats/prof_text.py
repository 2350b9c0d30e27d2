"""The `.prof` file that `+RTS -p` and `-P` write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from labkit.formats.columns import Tables
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading, UnreadableError
from labkit.formats.stack_exports import exports
from labkit.formats.stack_views import KEPT_STACKS, STACK_FIGURES, show_stacks
from labkit.formats.stacks import Centre, Stacks
from labkit.formats.text import Text

_TITLE, _HEADING = "Time and Allocation Profiling Report", "COST CENTRE"
_TIME = re.compile(r"total time\s+=\s+(\d{1,12}\.\d+) secs\s+\((\d{1,15}) ticks")
_ALLOCATION = re.compile(r"total alloc\s+=\s+(\d{1,3}(?:,\d{3}){0,6}) bytes")
_TOTALS = ("profiled_s", "ticks", "allocated_bytes")
_ROUNDED = "-p rounds each stack to 0.1%, so small ones are missing. -P and -pj are exact."


@dataclass
class _Open:
    """A stack that may have more children. `unspent` is what they have yet to account for: the
    sum of its inherited shares of time and allocation, less its own and its children's so far."""

    indent: int
    unspent: float


class _Profile:
    def __init__(self, line: int) -> None:
        self.line = self.last_line = line
        self.command = self.damage = ""
        self.figures: dict[str, float] = {}
        self.stacks = Stacks()
        self.stated: dict[str, tuple[float, float]] = {}
        self.is_rounded = False
        self._columns: list[str] = []
        self._module_at = self._source_at = -1
        self._open: list[_Open] = []

    def take(self, number: int, line: str) -> None:
        words = line.strip()
        if words.startswith(_HEADING):
            self._columns = [name for name in words.split()[3:] if name != "SRC"]
            self._module_at, self._source_at = line.find("MODULE"), line.find("SRC")
            self.is_rounded = "ticks" not in self._columns
        elif not self._columns:
            self._take_header(words)
        elif not words.startswith("individual") or words.split() != ["individual", "inherited"]:
            try:
                self._take_row(line)
            except UnreadableError:
                raise
            except (ValueError, LookupError):
                self.damage = f"is cut or damaged at line {number}"
        self.last_line = number

    def _take_header(self, words: str) -> None:
        if time := _TIME.match(words):
            self.figures |= {"profiled_s": float(time[1]), "ticks": int(time[2])}
        elif allocation := _ALLOCATION.match(words):
            self.figures["allocated_bytes"] = int(allocation[1].replace(",", ""))
        elif not self.figures and not self.command:
            self.command = words

    def _take_row(self, line: str) -> None:
        """Columns are aligned by characters or by bytes, so only white space tells them apart."""
        start, *cells = line.rsplit(None, len(self._columns))
        indent = len(line) - len(line.lstrip())
        is_unnamed = indent == self._module_at and self._starts_with_module(start)
        name, module, *source = ["", *start.split(None, 1)] if is_unnamed else start.split(None, 2)
        values = dict(zip(reversed(self._columns), map(_figure, reversed(cells)), strict=True))
        key = Centre(name, module, "".join(source)).key
        ticks, allocated = (
            self.figures.get(each, 0) / 100 for each in ("ticks", "allocated_bytes")
        )
        own = (
            values.get("ticks", values["%time"] * ticks),
            values.get("bytes", values["%alloc"] * allocated),
        )
        if "entries" not in values:
            self.stated[key] = own
            return
        place = self._columns.index("%time")
        own_time, own_bytes, time, size = map(float, cells[place : place + 4])
        if is_unnamed:
            indent = self._indent_by_cost(time + size)
        while self._open and self._open[-1].indent >= indent:
            self._open.pop()
        if self._open:
            self._open[-1].unspent -= time + size
        self.stacks.add(len(self._open), self.stacks.number_of(key), *own)
        self._open.append(_Open(indent, time + size - own_time - own_bytes))
        if self.is_rounded:
            self.stacks.inherited_ticks.append(_figure(cells[-2]) * ticks)

    def _starts_with_module(self, start: str) -> bool:
        """Whether all that precedes the source is one word. GHC before 8 gives no source."""
        if self._source_at < 0:
            return len(start.split()) == 1
        before, source = start[: self._source_at], start[self._source_at :]
        return len(before.split()) == 1 and before.endswith(" ") and source[:1].strip() != ""

    def _indent_by_cost(self, inherited: float) -> int:
        """With no name, a row shows no indentation. Its parent is the nearest with room for it.

        A stack whose children have all been listed has only errors of rounding left.
        """
        parents = [each for each in self._open if each.unspent >= inherited / 2] or self._open[:1]
        return parents[-1].indent + 1 if parents else 0

    def reading(self) -> Reading:
        damage = self.damage or self._missing_part()
        tables = Tables(**self.stacks.tables(self.stated))
        notes = [_ROUNDED] if self.is_rounded else []
        return Reading("prof", self.figures, tables, damage, self.line, self.command, notes=notes)

    def _missing_part(self) -> str:
        """The file has no end mark, so a cut shows only in what the stacks add up to."""
        stacks = self.stacks
        if not stacks.depths or len(self.figures) < len(_TOTALS):
            return f"is cut: it has no {'totals' if stacks.depths else 'stacks'}"
        if len(stacks.depths) > 1 and max(stacks.depths) == 0:
            return "has lost the indentation that shows its stacks"
        for own, total in ((stacks.ticks, "ticks"), (stacks.allocated_bytes, "allocated_bytes")):
            rounding = len(own) * 0.0005 if self.is_rounded else 0.001
            if sum(own) < self.figures[total] * (1 - rounding):
                return f"is cut after line {self.last_line}: its stacks fall short of its totals"
        return ""


def _figure(cell: str) -> float:
    if not 0 <= (value := float(cell)) < 2**64:
        raise ValueError(cell)
    return value


def read_prof(text: Text) -> Iterator[Reading]:
    # A cost centre may be called >, so a quotation's marks go only if the heading has them too.
    headings = (line for _, line in text.lines(keeps_margins=True) if _HEADING in line)
    is_bare = next(headings, "").startswith(_HEADING)
    profile: _Profile | None = None
    for number, line in text.indented_lines(keeps_margins=is_bare):
        if _TITLE in line or (profile is None and _TIME.search(line)):
            if profile:
                yield profile.reading()
            profile = _Profile(number)
        if profile and line.strip().startswith("```") and profile.stacks.depths:
            yield profile.reading()
            profile = None
        elif profile and line.strip() and not profile.damage and _TITLE not in line:
            profile.take(number, line)
    if profile:
        yield profile.reading()


FORMATS = [
    TextFormat(
        "prof",
        "time profile",
        marks=[_TITLE, "total alloc ="],
        read=read_prof,
        show=show_stacks,
        kept=KEPT_STACKS,
        figure_names=STACK_FIGURES,
        exports=exports,
    )
]
