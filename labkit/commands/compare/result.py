"""Each command's medians, and its time over the first command's."""

from __future__ import annotations

import math
from dataclasses import dataclass

from labkit.charts.text import aligned
from labkit.commands.compare.facts import BENCHMARK, CompareFacts
from labkit.commands.compare.limits import gated, limits_of
from labkit.commands.compare.plan import PAUSES
from labkit.commands.compare.settings import CompareSettings
from labkit.lazy import pd
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.measure.screening import how_it_failed
from labkit.measure.stats import FEWEST_ROUNDS, Comparison
from labkit.measure.wording import interval_sentence
from labkit.running.gate import Gate, judge
from labkit.running.pauses import MAJORS, WHAT_PAUSES_ARE
from labkit.units import format_bytes, format_seconds

COLUMNS = ["command", "elapsed", "CPU", "peak RSS", "change (95% interval)", "verdict"]
PAUSE_COLUMNS = ["command", "longest pause", "change in longest", "p99 pause", "change in p99"]

_AT_MOST = "\N{LESS-THAN OR EQUAL TO}"


@dataclass(frozen=True)
class Pause:
    """A median over the rounds. The first command's has no `comparison`."""

    metric: str
    seconds: float
    comparison: Comparison | None

    def record(self) -> dict[str, float]:
        key = self.metric.replace(" ", "_")
        record = {f"{key}_s": self.seconds}
        if found := self.comparison:
            record[f"{key}_ratio"] = found.ratio
            record |= {f"{key}_low": found.low, f"{key}_high": found.high}
        return record


@dataclass(frozen=True, kw_only=True)
class Timing:
    """`name` is the variant's, and `command` as it was given. The first has no `comparison`."""

    name: str
    command: str
    elapsed_s: float
    cpu_s: float
    peak_rss_bytes: float
    comparison: Comparison | None
    failure: str
    pauses: list[Pause]

    @property
    def verdict(self) -> str:
        found = self.comparison
        return found.in_words("faster", "cannot tell", "slower") if found else ""

    def record(self) -> dict[str, object]:
        record: dict[str, object] = {
            "command": self.command,
            "elapsed_s": self.elapsed_s,
            "cpu_s": self.cpu_s,
            "peak_rss_bytes": self.peak_rss_bytes,
        }
        if found := self.comparison:
            record |= {"ratio": found.ratio, "low": found.low, "high": found.high}
            record["verdict"] = self.verdict
        for pause in self.pauses:
            record |= pause.record()
        return record


@dataclass(frozen=True, kw_only=True)
class CompareResult(CommandResult):
    timings: list[Timing]
    rss_floor_bytes: int
    origin: str
    gate: Gate
    is_server: bool

    def require_success(self) -> None:
        self.gate.require_within()

    def rows(self) -> list[list[str]]:
        """Under `COLUMNS`."""
        return [
            [
                each.name,
                format_seconds(each.elapsed_s),
                format_seconds(each.cpu_s),
                self._rss_text(each),
                str(each.comparison or ""),
                "failed" if math.isnan(each.elapsed_s) else each.verdict,
            ]
            for each in self.timings
        ]

    def pause_rows(self) -> list[list[str]]:
        """Under `PAUSE_COLUMNS`. There are none unless pauses were asked for."""
        rows = []
        for each in (each for each in self.timings if each.pauses):
            row = [each.name]
            for pause in each.pauses:
                row += [format_seconds(pause.seconds), str(pause.comparison or "")]
            rows.append(row)
        return rows

    def pause_notes(self) -> list[str]:
        changes = (pause.comparison for each in self.timings for pause in each.pauses)
        caveats = dict.fromkeys(each.caveat for each in changes if each and each.caveat)
        return [*(f"Pauses are not compared where {each}." for each in caveats), WHAT_PAUSES_ARE]

    def notes(self) -> list[str]:
        notes = [
            f"Times and RSS are {self.origin} medians. Changes are of elapsed time, within rounds."
        ]
        notes += [f"{each.failure}, so it is never the faster." for each in self._survivors()]
        if self.is_server:
            notes.append("Elapsed time is the load's. CPU and RSS are the server's, start to stop.")
        if any(each.peak_rss_bytes <= self.rss_floor_bytes for each in self.timings):
            notes.append(
                f"{_AT_MOST} No child is reported smaller than the launcher that starts it."
            )
        return [*notes, *self.gate.sentences()]

    def text(self) -> str:
        lines = [*self.answer[:1], "", aligned([COLUMNS, *self.rows()]), *self.notes()]
        if rows := self.pause_rows():
            lines += ["", aligned([PAUSE_COLUMNS, *rows]), *self.pause_notes()]
        return "\n".join(lines).lstrip("\n")

    def as_json(self) -> list[dict[str, object]]:
        return [
            {key: _json_value(key, value) for key, value in each.record().items()}
            for each in self.timings
        ]

    def table(self) -> pd.DataFrame:
        rows = [each.record() | {"failed": bool(each.failure)} for each in self.timings]
        return pd.DataFrame(rows, columns=list(rows[-1]))

    def _survivors(self) -> list[Timing]:
        """Those that failed in some trials, and have figures from the others."""
        return [each for each in self.timings if each.failure and not math.isnan(each.elapsed_s)]

    def _rss_text(self, timing: Timing) -> str:
        size = format_bytes(timing.peak_rss_bytes)
        return f"{_AT_MOST} {size}" if timing.peak_rss_bytes <= self.rss_floor_bytes else size


def conclude(run: Run) -> CompareResult:
    names = list(run.plans[BENCHMARK].variants)
    # A study of the user's own has names for its variants, and no list of commands.
    is_compare = "commands" in run.manifest.parameters
    commands = run.settings(CompareSettings).commands if is_compare else names
    timings = [
        Timing(
            name=name,
            command=command,
            elapsed_s=run.median(BENCHMARK, name, "total elapsed"),
            cpu_s=run.median(BENCHMARK, name, "total cpu"),
            peak_rss_bytes=run.median(BENCHMARK, name, "peak RSS"),
            comparison=None if name == names[0] else run.compare(BENCHMARK, name, "total elapsed"),
            failure=how_it_failed(run.failed_trials, name),
            pauses=_pauses(run, name, names[0]),
        )
        for name, command in zip(names, commands, strict=True)
    ]
    limits = limits_of(run.manifest.parameters.get("fail_over", []))
    return CompareResult(
        gate=judge(limits, gated(run, limits)),
        answer=[_sentence(t.name, names[0], t.comparison) for t in timings if t.comparison],
        timings=timings,
        rss_floor_bytes=run.facts(CompareFacts).rss_floor_bytes,
        origin=run.origin,
        is_server=bool(run.manifest.parameters.get("load")),
    )


def _pauses(run: Run, name: str, first: str) -> list[Pause]:
    return [
        Pause(
            metric,
            run.median(BENCHMARK, name, metric),
            None if name == first else _pause_ratio(run, name, first, metric),
        )
        for metric in PAUSES
        if metric in run.manifest.metrics
    ]


def _pause_ratio(run: Run, name: str, first: str, metric: str) -> Comparison:
    """There is none where one side's longest pauses may only have been put off, or failed."""
    found = run.compare(BENCHMARK, name, metric)
    without_major = [each for each in (name, first) if run.median(BENCHMARK, each, MAJORS) == 0]
    if len(without_major) == 1:
        why = f"only “{without_major[0]}” had no major collection: give it a longer load"
    elif found.is_biased:
        why = found.caveat
    else:
        return found
    return Comparison(math.nan, math.nan, math.nan, found.rounds, caveat=why)


def _sentence(name: str, baseline: str, found: Comparison) -> str:
    if not found.has_interval:
        reason = f"it takes {FEWEST_ROUNDS} rounds in which both work, and there are {found.rounds}"
        return f"Cannot tell “{name}” from “{baseline}”: {reason}."
    if found.is_biased:
        return f"Cannot tell “{name}” from “{baseline}”: {found.caveat}."
    if found.direction == 0:
        return f"Cannot tell “{name}” from “{baseline}”. {interval_sentence(found)}".rstrip()
    return f"“{name}” is {found.estimate} as “{baseline}”. {interval_sentence(found)}".rstrip()


def _json_value(key: str, value: object) -> object:
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return round(value) if key.endswith("_bytes") else value
