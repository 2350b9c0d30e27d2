"""A log as tables and sentences, for a terminal and a report alike."""

from collections.abc import Mapping, Sequence

from labkit.charts.text import Prose
from labkit.commands.read.case import Case
from labkit.commands.read.miscounts import miscounts
from labkit.commands.read.sources import Log
from labkit.formats.any_format import format_of
from labkit.formats.views import Listing, shortened
from labkit.units import MISSING, counted, format_quantity

# Those that several formats state.
_FIGURE_NAMES = {
    "total_elapsed_s": "total elapsed",
    "total_cpu_s": "total CPU",
    "last_event_s": "last event",
    "mut_elapsed_s": "MUT elapsed",
    "mut_cpu_s": "MUT CPU",
    "gc_elapsed_s": "GC elapsed",
    "gc_cpu_s": "GC CPU",
    "concurrent_gc_cpu_s": "concurrent GC CPU",
    "collections": "collections",
    "major_collections": "major collections",
    "gc_rows": "rows of collections",
    "max_pause_s": "longest pause",
    "work_balance_pct": "parallel GC work balance",
    "capabilities": "capabilities",
    "allocated_bytes": "allocated",
    "copied_bytes": "copied",
    "max_residency_bytes": "max residency",
    "residency_samples": "residency samples",
    "memory_in_use_bytes": "memory in use",
    "samples": "profile samples",
    "peak_bytes": "peak heap",
    "events": "events",
    "instructions": "instructions",
    "rows": "rows",
}
_UNITS = {"s": "s", "bytes": "bytes", "pct": "%"}


def unit_of(figure: str) -> str:
    return _UNITS.get(figure.rpartition("_")[2], "count")


def figure_names(logs: Sequence[Log]) -> Mapping[str, str]:
    """The label of each figure that any of them states, in the order shown."""
    names = dict(_FIGURE_NAMES)
    for log in logs:
        names |= format_of(log.reading).figure_names
    return {
        key: name for key, name in names.items() if any(key in log.reading.figures for log in logs)
    }


def figures_listing(logs: Sequence[Log]) -> Listing:
    """A column per run."""
    rows = [[name, *(_cell(log, key) for log in logs)] for key, name in figure_names(logs).items()]
    labels = (f"{log.label} " if log.label == "figure" else log.label for log in logs)
    return Listing(["figure", *labels], rows)


def _cell(log: Log, figure: str) -> str:
    if figure not in log.reading.figures:
        return MISSING
    text = format_quantity(log.reading.figures[figure], unit_of(figure))
    return f"{text} (unreliable)" if figure in miscounts(log.reading) else text


def description(log: Log) -> Prose:
    reading = log.reading
    what = filter(None, [format_of(reading).title, reading.runtime])
    sentences = [f"{log.label}: {', '.join(what)}"]
    if reading.command:
        sentences.append(f"Command: {shortened(reading.command, 300)}")
    if reading.damage:
        sentences.append(f"Incomplete: {reading.damage}.")
    if (
        reading.figures.get("peak_bytes") == 0
        and "samples" in reading.figures
        and not reading.damage
    ):
        sentences.append(
            "The run ended before the first census. Try a shorter -i, such as -i0.001."
        )
    if "gc_elapsed_s" in reading.figures and Case(reading).is_profiled:
        sentences.append("The run was profiled, which changes its times, so they are not judged.")
    return Prose([*sentences, *reading.notes])


def findings_listing(logs: Sequence[Log]) -> Listing:
    rows = [
        [log.label, finding.summary, finding.evidence, finding.advice]
        for log in logs
        for finding in log.findings
    ]
    first = 0 if len(logs) > 1 else 1
    return Listing(["run", "finding", "evidence", "next"][first:], [row[first:] for row in rows])


def answer(logs: Sequence[Log]) -> list[str]:
    kinds = ", ".join(dict.fromkeys(format_of(log.reading).title for log in logs))
    sentences = [f"Read {counted(len(logs), 'run')} ({kinds})."]
    if cut := sum(bool(log.reading.damage) for log in logs):
        sentences[0] += " It is incomplete." if len(logs) == 1 else f" Incomplete: {cut}."
    if found := sum(len(log.findings) for log in logs):
        sentences[0] += f" There {'is' if found == 1 else 'are'} {counted(found, 'finding')}."
    elif any(format_of(log.reading).is_diagnosed for log in logs):
        sentences[0] += " No finding: the figures that are there show none of the usual troubles."
    return sentences
