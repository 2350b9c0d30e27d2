"""What the walker writes: a snapshot of the heap for each moment, and a timeline.

Each line has a tag and then the fields of the record of that name, between tabs. A `code` is the
address of an info table, or 0 for none. A snapshot is whole once it has its `moment`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_MICROSECOND = 1e-6


class Content(NamedTuple):
    """`extra_bytes` is what the blocks of pinned arrays waste, or what slices use of their own."""

    code: int
    closures: int
    bytes: int
    extra_bytes: int = 0


class Referrer(NamedTuple):
    group: "Group"
    code: int
    field: int
    bytes: int


class Values(NamedTuple):
    """Of a constructor with no pointers. `repeats` of its closures equal an earlier one."""

    code: int
    closures: int
    repeats: int
    bytes_each: int


@dataclass(eq=False)
class Group:
    """The closures of one shape that hang from one field of the closures of the `parent` group.

    It is entered from there `entries` times. `code` is that of the entry that holds most, and
    `code_above` that of its holder. `closures` is larger than `entries` where the shape repeats, as
    in a list. `callers` are the frames under a frame, or the functions that a thunk will call.
    """

    parent: "Group | None"
    field_number: int
    code: int
    code_above: int
    entries: int
    closures: int
    own_bytes: int
    thunks_above: int
    most_thunks_above: int
    mean_thunks_above: int
    children: list["Group"] = field(default_factory=list, repr=False)
    contents: list[Content] = field(default_factory=list, repr=False)
    referrers: list[Referrer] = field(default_factory=list, repr=False)
    callers: list[int] = field(default_factory=list, repr=False)
    label: str = ""

    @cached_property
    def bytes(self) -> int:
        """With all that it holds."""
        return self.own_bytes + sum(child.bytes for child in self.children)

    @cached_property
    def chain(self) -> int:
        """The most thunks in a row that start here, each of which holds the next."""
        return max(each.most_thunks_above for each in self.subtree()) - self.thunks_above

    @cached_property
    def mean_chain(self) -> float:
        """How many thunks in a row lie between here and the average byte."""
        weighted = sum(each.mean_thunks_above * each.own_bytes for each in self.subtree())
        return weighted / max(self.bytes, 1) - self.thunks_above

    def subtree(self) -> Iterator["Group"]:
        yield self
        for child in self.children:
            yield from child.subtree()


@dataclass(frozen=True)
class Moment:
    """`runtime_bytes` is the runtime's own count of `live_bytes`, or 0 between major collections.

    The runtime has `claimed_bytes`. `resident_bytes` is its heap's part of the process's RSS, and
    `foreign_bytes` the rest that is not from a file. The snapshot took `cost_s` of CPU time
    and `cost_bytes` of memory.
    """

    elapsed_s: float
    mutator_s: float
    cost_s: float
    is_asked_for: bool
    allocated_bytes: int
    live_bytes: int
    runtime_bytes: int
    claimed_bytes: int
    resident_bytes: int
    foreign_bytes: int
    cost_bytes: int


@dataclass(frozen=True)
class Snapshot:
    moment: Moment
    root: Group
    sites: list[Content]
    values: list[Values]

    def codes(self) -> set[int]:
        found = {each.code for each in self.sites} | {each.code for each in self.values}
        for group in self.root.subtree():
            found |= {group.code, group.code_above, *group.callers}
            found |= {each.code for each in group.contents}
            found |= {each.code for each in group.referrers}
        return found - {0}


class Event(NamedTuple):
    """A `start`, `end`, `marker`, `major` or `minor` collection, or a snapshot that was `lost`."""

    kind: str
    elapsed_s: float
    mutator_s: float
    allocated_bytes: int
    live_bytes: int
    rss_bytes: int
    text: str


@dataclass(frozen=True)
class History:
    """Of one process, in order of time."""

    snapshots: list[Snapshot]
    events: list[Event]

    @cached_property
    def mutator_s(self) -> float:
        """The program's own CPU time, as far as it is known."""
        moments = (each.moment.mutator_s for each in self.snapshots)
        return max(_MICROSECOND, *moments, *(each.mutator_s for each in self.events))

    @cached_property
    def allocated_bytes(self) -> int:
        """Until the last collection."""
        points: list[Moment | Event] = [*(each.moment for each in self.snapshots), *self.events]
        return max((each.allocated_bytes for each in points), default=0)

    @property
    def peak_bytes(self) -> int:
        return max((each.moment.live_bytes for each in self.snapshots), default=0)


def read_histories(folder: Path) -> list[History]:
    """One for the program and each fork of it, the largest heap first. None without the walker."""
    histories = []
    for timeline in folder.glob("*.timeline"):
        texts = (_text(each) for each in folder.glob(f"{timeline.stem}-*.snapshot"))
        snapshots = sorted(
            filter(None, map(read_snapshot, texts)), key=lambda each: each.moment.elapsed_s
        )
        histories.append(History(snapshots, list(map(_event, _lines(_text(timeline))))))
    return sorted(histories, key=lambda each: -each.peak_bytes)


def read_snapshot(text: str) -> Snapshot | None:
    """None for one that was cut short."""
    groups: dict[int, Group] = {}
    sites, values = [], []
    for line in _lines(text):
        tag, _, rest = line.partition("\t")
        if tag == "label":
            number, _, label = rest.partition("\t")
            groups[int(number)].label = label
            continue
        first, *others = map(int, rest.split("\t"))
        if tag == "group":
            parent = groups.get(others[0])
            groups[first] = Group(parent, *others[1:])  # type: ignore[arg-type]
            if parent:
                parent.children.append(groups[first])
        elif tag == "content":
            groups[first].contents.append(Content(*others))
        elif tag == "referrer":
            groups[first].referrers.append(Referrer(groups[others[0]], *others[1:]))
        elif tag == "caller":
            groups[first].callers += others
        elif tag == "site":
            sites.append(Content(first, *others))
        elif tag == "values":
            values.append(Values(first, *others))
        elif tag == "moment":
            for group in groups.values():
                group.children.sort(key=lambda child: -child.bytes)
            return Snapshot(_moment(first, *others), groups[0], sites, values)
    return None


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _moment(elapsed: int, mutator: int, cost: int, is_asked_for: int, *sizes: int) -> Moment:
    elapsed_s, mutator_s, cost_s = (each * _MICROSECOND for each in (elapsed, mutator, cost))
    return Moment(elapsed_s, mutator_s, cost_s, bool(is_asked_for), *sizes)


def _event(line: str) -> Event:
    kind, elapsed, mutator, allocated, live, rss, text = line.split("\t", 6)
    elapsed_s, mutator_s = (int(each) * _MICROSECOND for each in (elapsed, mutator))
    return Event(kind, elapsed_s, mutator_s, int(allocated), int(live), int(rss), text)
