"""The charts of digested logs: each by itself, and the differences between them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from labkit.changes import AMOUNT, TIME, format_change, kind_of
from labkit.charts.activity import activity_chart
from labkit.charts.bands import bands_over_time_chart
from labkit.charts.bars import bars_chart
from labkit.charts.flame import flame_chart
from labkit.charts.heap import heap_chart
from labkit.charts.pauses import pauses_chart, percentiles_chart
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import MOST_ROWS, Chart
from labkit.charts.trials import trials_chart
from labkit.commands.read import series
from labkit.commands.read.digest import MOST_DRAWN
from labkit.commands.read.miscounts import miscounts
from labkit.commands.read.sources import Log
from labkit.commands.read.suites import compare_suites
from labkit.commands.read.tables import (
    answer,
    description,
    figure_names,
    figures_listing,
    findings_listing,
    unit_of,
)
from labkit.formats.any_format import format_of
from labkit.formats.views import Bars, Flame, Listing, Ratios, Timings, View, shortened
from labkit.units import format_quantity

Exhibit = Chart | Table | Prose

_MOST_LISTED = 200
_BARS, _LONGEST_LABEL = 12, 56
_CLOCKS = {"mut_cpu_s": "mutator CPU time (s)", "total_elapsed_s": "elapsed time (s)"}
_ONLY_MAJORS = "Marks are major collections. An eventlog has no live size between them."
_NEVER_EXACT = "Marks are major collections. Under -xn, they too are only upper bounds."
_ROUNDED_PAUSES = "A -S log rounds pauses to 1 ms or more."
_SINGLE_RUNS = "Single runs, with no interval: a small difference may be noise."


def verdict(logs: Sequence[Log]) -> list[Exhibit]:
    findings = findings_listing(logs[:_MOST_LISTED])
    lead = [each.sentence() for each in compare_suites(logs)]
    if first := next((finding for log in logs for finding in log.findings), None):
        lead.append(f"{first.summary} {first.advice}")
    lead += answer(logs)
    return [Prose(lead, kind="lead"), _table(findings) if findings.rows else Prose([])]


def figures(logs: Sequence[Log]) -> list[Exhibit]:
    listed = logs[:_MOST_LISTED]
    shown: list[Exhibit] = [
        _table(figures_listing(listed[start : start + MOST_DRAWN // 2 + 2]))
        for start in range(0, len(listed), MOST_DRAWN // 2 + 2)
    ]
    note = "Every figure is as its file records it. A dash is one that the file does not state."
    if len(logs) > MOST_DRAWN:
        note += f" Of {len(logs):,} runs, the first {MOST_DRAWN} are drawn below."
    if len(logs) > len(listed):
        note += f" Only the first {len(listed)} are listed; `labkit read --json` gives all."
    return [*shown, Prose([note], kind="note")]


def details(logs: Sequence[Log]) -> list[Exhibit]:
    return [exhibit for log in logs[:MOST_DRAWN] for exhibit in _details(log)]


def _details(log: Log) -> list[Exhibit]:
    tables, name = log.reading.tables, shortened(log.label, _LONGEST_LABEL)
    shown: list[Exhibit] = [Prose(description(log).paragraphs, kind="source")]
    if len(phases := _phases(log)):
        shown.append(bars_chart(phases, "s", title=f"Where the time went: {name}", stack="phase"))
    if "heap" in tables:
        shown.append(_heap([log], f"Live heap: {name}"))
    if "bands" in tables:
        clock = series.band_clock(tables["bands"])
        bands = tables["bands"].rename(columns={clock: "time_s"})
        title, marks = f"Heap by band: {name}", tables.get("marks")
        shown.append(bands_over_time_chart(bands, _CLOCKS[clock], title=title, marks=marks))
    if "pauses" in tables:
        note = [_ROUNDED_PAUSES] if "gc_rows" in log.reading.figures else []
        shown += [
            pauses_chart(tables["pauses"], title=f"Pauses: {name}", subtitle=note),
            _percentiles_table(tables["percentiles"]),
        ]
    if "activity" in tables:
        shown.append(activity_chart(tables["activity"], title=f"Activity by capability: {name}"))
    return [*shown, *(_drawn(view, name) for view in format_of(log.reading).show(log.reading))]


def _drawn(view: View, name: str) -> Exhibit:
    match view:
        case Listing():
            return _table(view)
        case Bars():
            labels, values = zip(*view.bars, strict=True)
            return _named_bars(pd.Series(values, labels), view.unit, f"{view.title}: {name}")
        case Flame():
            return flame_chart(pd.DataFrame(view.frames), title=f"{view.title}: {name}")
        case Timings():
            return _timings_chart(view, f"{view.title}: {name}")
        case Ratios():
            ratios = pd.DataFrame(view.ratios, columns=["benchmark", "variant", "ratio"])
            return ratio_chart(
                ratios.head(MOST_ROWS // 10).assign(low=float("nan"), high=float("nan")),
                label="benchmark",
                color="variant",
                title=f"{view.title}: {name}",
                subtitle=[_SINGLE_RUNS, *view.notes],
                axis_title=view.axis_title,
                kinds=[TIME],
            )


def _table(listing: Listing) -> Table:
    frame = pd.DataFrame(list(listing.rows), columns=list(listing.columns))
    return Table(frame, listing.caption, listing.notes, listing.folded)


def _phases(log: Log) -> pd.DataFrame:
    stated, wrong = log.reading.figures, miscounts(log.reading)
    rows = []
    for clock, label in (("elapsed", "elapsed"), ("cpu", "CPU")):
        if {f"mut_{clock}_s", f"gc_{clock}_s"} <= stated.keys() - wrong.keys():
            parts = {"mut": "program (MUT)", "gc": "GC", "init": "INIT", "exit": "EXIT"}
            parts |= {"concurrent_gc": "concurrent GC"} if clock == "cpu" else {}
            keys = {f"{part}_{clock}_s": phase for part, phase in parts.items()}
            rows += [(label, phase, stated[key]) for key, phase in keys.items() if key in stated]
    return pd.DataFrame(rows, columns=["label", "phase", "value"])


def _heap(logs: Sequence[Log], title: str) -> Chart:
    heaps = pd.concat(log.reading.tables["heap"].assign(variant=log.label) for log in logs)
    if any(log.reading.format == "eventlog" for log in logs):
        marks = logs[0].reading.tables.get("marks") if len(logs) == 1 else None
        return heap_chart(heaps[heaps["major"]], title=title, subtitle=_ONLY_MAJORS, marks=marks)
    if any("concurrent_gc_cpu_s" in log.reading.figures for log in logs):
        return heap_chart(heaps, title=title, subtitle=_NEVER_EXACT)
    return heap_chart(heaps, title=title)


def _percentiles_table(percentiles: pd.DataFrame) -> Table:
    rows = [
        [kind, f"{group['pauses'].iloc[0]:,}", *(format_quantity(s, "s") for s in group["pause_s"])]
        for kind, group in percentiles.groupby("kind", sort=False)
    ]
    return Table(pd.DataFrame(rows, columns=["pauses", "count", *series.PERCENTILES]))


def _labels(names: Iterable[object]) -> list[str]:
    """Short enough for an axis, and numbered where two are then alike."""
    short = [shortened(str(name), _LONGEST_LABEL) for name in names]
    counts = Counter(short)
    return [f"{name} (#{n})" if counts[name] > 1 else name for n, name in enumerate(short, start=1)]


def _named_bars(values: "pd.Series[float]", unit: str, title: str, *subtitle: str) -> Chart:
    table = pd.DataFrame({"label": _labels(values.index), "value": values.to_numpy()})
    return bars_chart(table, unit, title=title, subtitle=subtitle)


def _timings_chart(view: Timings, title: str) -> Chart:
    labels = _labels(label for label, _ in view.times_s)
    rows = [
        (label, number, time_s)
        for label, (_, times_s) in zip(labels, view.times_s, strict=True)
        for number, time_s in enumerate(times_s, start=1)
    ]
    results = pd.DataFrame(rows, columns=["variant", "round", "value"])
    return trials_chart(
        results.assign(metric="elapsed", unit="s"), title=title, subtitle=view.notes
    )


def differences(logs: Sequence[Log]) -> list[Exhibit]:
    """Each run against the first that holds the same kind of data."""
    shown: list[Exhibit] = [_table(each.listing()) for each in compare_suites(logs)]
    logs = logs[:MOST_DRAWN]

    def having(table: str) -> list[Log]:
        found = [log for log in logs if table in log.reading.tables]
        return found if len(found) > 1 else []

    if len(ratios := _figure_ratios(logs)):
        shown.append(
            ratio_chart(
                ratios,
                label="figure",
                color="run",
                title="Figures, against the first run that states each",
                subtitle=[_SINGLE_RUNS],
                axis_title="against the first run",
                kinds=[TIME, AMOUNT],
            )
        )
    if found := having("heap"):
        shown.append(_heap(found, "Live heap"))
    if found := having("percentiles"):
        each = pd.concat(log.reading.tables["percentiles"].assign(run=log.label) for log in found)
        shown.append(percentiles_chart(each[each["kind"] == "all"], title="Pauses by percentile"))
    for table, unit, what in (
        ("peak", "bytes", "band at the peak"),
        ("functions", "count", "function"),
        ("centres", "count", "cost centre, in ticks"),
    ):
        sizes = {log.label: _by_name(log.reading.tables[table]) for log in having(table)}
        for label in list(sizes)[1:]:
            first = next(iter(sizes))
            change = sizes[label].sub(sizes[first], fill_value=0)
            largest = change[change.abs().nlargest(_BARS).index]
            title = f"The largest changes by {what}"
            shown.append(_named_bars(largest, unit, title, f"{label} less {first}"))
    return shown or [Prose(["There are no two runs of one kind to compare."])]


def _by_name(table: pd.DataFrame) -> "pd.Series[float]":
    """The number that leads a cost centre's name changes from build to build."""
    names = table.iloc[:, 0].str.replace(r"^\(\d+\)", "", regex=True)
    return table.select_dtypes("number").iloc[:, 0].groupby(names).sum()


def _figure_ratios(logs: Sequence[Log]) -> pd.DataFrame:
    rows = []
    for key, name in figure_names(logs).items():
        if unit_of(key) in ("s", "bytes") or key in ("instructions", "collections"):
            stated = [
                (log.label, log.reading.figures[key])
                for log in logs
                if log.reading.figures.get(key, 0) > 0 and key not in miscounts(log.reading)
            ]
            for label, value in stated[1:]:
                ratio = value / stated[0][1]
                rows.append((name, label, ratio, format_change(ratio, kind_of(key, unit_of(key)))))
    table = pd.DataFrame(rows, columns=["figure", "run", "ratio", "in words"])
    return table.assign(low=float("nan"), high=float("nan"))
