"""One trial of one server, as the runner sees it."""

from collections.abc import Sequence

from labkit.formats.gc_log import ROW_MARK, read_gc_log
from labkit.haskell.rts import heap_series
from labkit.lsp.metrics import PER_EDIT, PUBLISHED_METRICS
from labkit.lsp.playing import Script
from labkit.lsp.stage import Stage
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import Metric
from labkit.measure.process import TrialError

METRICS = PUBLISHED_METRICS | {
    # Not exact, as the engine's are: each edit cancels whatever work is in flight.
    "GHC rebuilds": Metric("count"),
    "rebuilds per edit": Metric("count"),
    PER_EDIT: Metric("s"),
    "residency samples": Metric("count"),
    "splice modules checked": Metric("count", exact=True),
    "total cpu": Metric("s"),
    "peak RSS": Metric("bytes"),
}

_HEAP_ROWS_KEPT = 300
_LONGEST_QUOTE = 200


def measure(
    stage: Stage, script: Script, ending: Script, harness: Harness, *, is_cold: bool
) -> Observation:
    """`ending` opens the script's last texts, and may open other modules too."""
    reference = stage.reference(ending, harness)
    result = stage.time(script, reference.places, harness, is_cold=is_cold)
    found, expected = result.findings, reference.findings
    _require_same("diagnostic", found.about(script.modules), expected.about(script.modules))
    asked = probe.asked if (probe := stage.probe(script)) else ()
    splices = [line for line in expected.splices if line.partition(" ")[0] in asked]
    _require_same("splice result", found.splices, splices)
    values, series = dict(result.values), {}
    if splices:
        values["splice modules checked"] = len(splices)
    if ROW_MARK in result.gc_log:
        log = result.gc_log.partition("\n")[2]  # the command line holds this machine's paths
        (harness.raw / "gc.log").write_text(log, "utf-8")
        values |= _heap_values(log)
        if harness.round == 1:
            series["heap"] = heap_series(log, _HEAP_ROWS_KEPT)
    return Observation(values, series=series)


def _require_same(kind: str, found: Sequence[str], expected: Sequence[str]) -> None:
    def quoted(texts: set[str]) -> str:
        return repr(" ".join(min(texts).split())[:_LONGEST_QUOTE]) if texts else "none"

    extra, lacking = set(found) - set(expected), set(expected) - set(found)
    if extra or lacking:
        raise TrialError(
            f"a stale {kind}: after the edits it has {quoted(extra)}, "
            f"where a start on an empty cache has {quoted(lacking)}"
        )


def _heap_values(log: str) -> dict[str, float]:
    collections = read_gc_log(log)
    majors = collections[collections["major"]]
    values = {
        "bytes allocated": float(collections["allocated_bytes"].sum()),
        "residency samples": float(len(majors)),
    }
    if len(majors):
        values["max residency"] = float(majors["live_bytes"].max())
    return values
