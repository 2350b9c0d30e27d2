"""The tables that a run folder keeps of the snapshots."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from labkit.commands.profile.memory.closures import Closure, Closures, Sort
from labkit.commands.profile.memory.facts import Holder, Holding, Sharing, Step
from labkit.commands.profile.memory.growth import grown_until
from labkit.commands.profile.memory.holders import Holders
from labkit.commands.profile.memory.holding import Holds
from labkit.commands.profile.source import Sources, file_and_line
from labkit.haskell.heap_graph.snapshot import Group, History, Snapshot

OTHER = "other"

_SMALLEST_SHARE, _SMALLEST_PART = 0.002, 0.1
_MOST_SITES, _MOST_BANDS, _MOST_SHARED, _DEEPEST_BOX = 50, 7, 20, 24


def holder_tables(holders: Sequence[Holder]) -> dict[str, pd.DataFrame]:
    steps = [
        {"holder": rank, "of": part, **step.model_dump()}
        for rank, holder in enumerate(holders)
        for part, found in (("path", holder.path), ("made_at", holder.made_at))
        for step in found
    ]
    rows = [each.model_dump(exclude={"path", "made_at"}) for each in holders]
    return {"holders": pd.DataFrame(rows), "steps": pd.DataFrame(steps)}


def margin_table(holders: Sequence[Holder], sources: Sources) -> pd.DataFrame:
    """Each holder's bytes stand beside its own line, and beside the line that made most of it."""
    amounts = Counter[tuple[str, int]]()
    for holder in holders:
        lines = (holder.source, *(step.source for step in holder.made_at[:1]))
        for place in filter(None, set(map(file_and_line, lines))):
            amounts[place] += holder.bytes
    return sources.annotated(amounts)


def bands_table(found: Holders) -> pd.DataFrame:
    """A holder keeps its band while it moves from frame to frame, as far as its name stays."""
    peaks = Counter[str]()
    sizes = []
    for division in found.divisions:
        sizes.append(Counter[str]())
        for key in division.masses:
            sizes[-1][f"{key.step.name} ({key.kind})"] += division.bytes_of(key)
        peaks |= sizes[-1]
    bands = [band for band, _ in peaks.most_common(_MOST_BANDS)]
    rows = []
    for sample, (division, size) in enumerate(zip(found.divisions, sizes, strict=True)):
        moment = division.snapshot.moment
        shown = {band: size[band] for band in bands}
        shown[OTHER] = max(moment.live_bytes - sum(shown.values()), 0)
        rows += [(sample, band, amount, moment.mutator_s) for band, amount in shown.items()]
    return pd.DataFrame(rows, columns=["sample", "band", "live_bytes", "time_s"])


def moments_table(history: History) -> pd.DataFrame:
    return pd.DataFrame([each.moment for each in history.snapshots])


def marks_table(history: History) -> pd.DataFrame:
    rows = [(each.mutator_s, each.text, True) for each in history.events if each.kind == "marker"]
    return pd.DataFrame(rows, columns=["total_elapsed_s", "text", "marker"])


def boxes_table(snapshot: Snapshot, closures: Closures) -> pd.DataFrame:
    """The tree of holders as the boxes of a flame graph, with equal neighbours merged."""
    holds, total = Holds(closures), snapshot.root.bytes
    rows = [(0, "the live heap", "", "runtime", 0.0, 1.0)]

    def named(group: Group, above: Step | None) -> Iterator[tuple[Step, Group]]:
        for child in group.children:
            step = holds.box_of(child)
            if step is None or step == above:
                yield from named(child, above)
            else:
                yield step, child

    def add(groups: Sequence[Group], above: Step | None, depth: int, start: float) -> None:
        boxes = defaultdict(list)
        for step, child in (each for group in groups for each in named(group, above)):
            boxes[step].append(child)
        widths = {step: sum(each.bytes for each in boxes[step]) / total for step in boxes}
        for step in sorted(boxes, key=lambda each: -widths[each]):
            if widths[step] >= _SMALLEST_SHARE and depth <= _DEEPEST_BOX:
                role = _role(step, closures.of(boxes[step][0].code))
                rows.append((depth, step.name, step.source, role, start, start + widths[step]))
                add(boxes[step], step, depth + 1, start)
                start += widths[step]

    add([snapshot.root], None, 1, 0)
    return pd.DataFrame(rows, columns=["depth", "name", "source", "role", "start", "end"])


def _role(step: Step, closure: Closure) -> str:
    if step.source:
        return "your code"
    return "library" if closure.sort is Sort.CONSTRUCTOR or closure.library else "runtime"


def sharing_table(snapshot: Snapshot, closures: Closures) -> pd.DataFrame:
    counts, sizes, saved = Counter[str](), Counter[str](), Counter[str]()
    for each in snapshot.values:
        name = closures.of(each.code).noun
        counts[name] += each.closures
        sizes[name] += each.closures * each.bytes_each
        saved[name] += each.repeats * each.bytes_each
    rows = [
        Sharing(name=name, closures=counts[name], bytes=sizes[name], saved_bytes=amount)
        for name, amount in saved.most_common(_MOST_SHARED)
        if amount
    ]
    return pd.DataFrame([each.model_dump() for each in rows])


def sites_table(found: Holders, closures: Closures, sources: Sources) -> pd.DataFrame:
    """By who allocated. What a library allocated goes to the user's nearest closure above it."""
    every = [_by_site(each.snapshot, closures) for each in found.divisions]
    sites = every[found.divisions.index(found.telling)]
    total = found.telling.snapshot.root.bytes
    rows = []
    for step in sorted(sites, key=lambda each: -sites[each].total())[:_MOST_SITES]:
        parts = sites[step]
        large = [key for key, size in parts.most_common() if size >= _SMALLEST_PART * parts.total()]
        series = [each[step].total() if step in each else 0 for each in every]
        row = Holding(
            source=step.source,
            name=step.name,
            text=sources.text_at(step.source),
            holds=", ".join(noun for noun, is_beside in large if not is_beside),
            beside=", ".join(noun for noun, is_beside in large if is_beside),
            peak_bytes=parts.total(),
            growing=grown_until(series, found.progress) is not None,
        )
        if row.peak_bytes >= _SMALLEST_SHARE * total:
            rows.append(row.model_dump())
    return pd.DataFrame(rows)


def _by_site(snapshot: Snapshot, closures: Closures) -> dict[Step, Counter[tuple[str, bool]]]:
    sites: dict[Step, Counter[tuple[str, bool]]] = defaultdict(Counter)

    def add(group: Group, above: Step | None) -> None:
        above = closures.of(group.code).place or above
        for each in group.contents:
            closure = closures.of(each.code)
            step = closure.place or above or Step(name=closure.library or closure.noun)
            sites[step][_plural(closure), bool(above and not closure.place)] += each.bytes
        for child in group.children:
            add(child, above)

    add(snapshot.root, None)
    return sites


def _plural(closure: Closure) -> str:
    if closure.sort is Sort.CONSTRUCTOR:
        return f"constructors of {closure.noun}"
    if closure.sort is Sort.THUNK and closure.type:
        return f"thunks of {closure.type}"
    first, _, rest = closure.noun.partition(" under ")
    return f"{first}s under {rest}" if rest else f"{first}s"
