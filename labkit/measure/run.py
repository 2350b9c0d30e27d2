"""A run folder, opened for reading: its tidy tables and the comparisons that follow from them."""

from __future__ import annotations

import dataclasses
import math
import statistics
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from labkit.changes import kind_of
from labkit.errors import InputError, MeasurementError
from labkit.lazy import pd
from labkit.masking.finding import MASK
from labkit.measure import upgrade
from labkit.measure.claims import CLAIM_COLUMNS
from labkit.measure.csv_files import read_table
from labkit.measure.machine import BUSY_CORES
from labkit.measure.metrics import EVERY_METRIC
from labkit.measure.parameters import Parameters
from labkit.measure.records import (
    FAILURE_COLUMN,
    MANIFEST,
    WITHHELD,
    BenchmarkPlan,
    Facts,
    Trial,
    clear_secrets,
    read_manifest,
    read_trials,
)
from labkit.measure.run_folder import CLAIMS, copy_data
from labkit.measure.screening import (
    Failure,
    Screening,
    background_cores,
    count_missing,
    describe_failures,
    how_it_failed,
    screen,
    status_advice,
)
from labkit.measure.settings import secrets_of
from labkit.measure.stats import Comparison, allowing_for_failures, confidence_at, ratio_by_round
from labkit.units import format_quantity

RESULT_COLUMNS = ["benchmark", "variant", "round", "metric", "value", "unit"]

F = TypeVar("F", bound=Facts)
P = TypeVar("P", bound=Parameters)
T = TypeVar("T")


class Run:
    """The results in a run folder. Opening one measures, installs and writes nothing."""

    def __init__(self, folder: str | Path, *, just_measured: bool = False) -> None:
        self.folder = Path(folder).expanduser()
        self.manifest = read_manifest(self.folder)
        self.origin = "measured" if just_measured else "recorded"
        self.plans = {plan.name: plan for plan in self.manifest.benchmarks}
        for name, looks in self.manifest.looks.items():
            self.plans[name] = self._plan(name).model_copy(update={"rounds": max(looks, default=0)})
        self._trials = read_trials(self.folder)
        self._given: Parameters | None = None
        self._withholds = False
        self._derived: dict[object, Any] = {}
        for trial in self._trials:
            plan = self.plans.get(trial.benchmark)
            is_planned = plan and trial.variant in plan.variants
            if not is_planned or trial.values.keys() - self.manifest.metrics.keys():
                raise InputError(
                    f"{self.folder} holds a trial of {trial.variant!r} that is not this run's. "
                    "Delete its line from trials.jsonl."
                )

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.notebook}: {len(self._trials)} trials, {self.origin}>"

    def made_with(self, settings: Parameters) -> Self:
        """Keep the settings as given, less secrets. The manifest's have the home folder as `~`."""
        masked = secrets_of(settings).masked(settings.model_dump())
        changed = {name: value for name, value in masked.items() if MASK.search(repr(value))}
        self._given = settings.model_copy(update=changed)
        return self

    def withholding(self, trials: list[Trial]) -> Run:
        """The same run without what failed commands printed, given its trials without that."""
        other = Run(self.folder, just_measured=self.origin == "measured")
        other._given, other._trials, other._withholds = self._given, trials, True
        return other

    def settings(self, kind: type[P]) -> P:
        if isinstance(self._given, kind):
            return self._given
        stored = self.manifest.parameters
        return kind.parse({name: stored[name] for name in kind.model_fields if name in stored})

    def facts(self, kind: type[F]) -> F:
        """The study's own record, as its plan gave it."""
        if kind not in self._derived:
            try:
                self._derived[kind] = kind.model_validate(self.manifest.facts)
            except ValidationError:
                raise InputError(
                    f"The facts in {self.folder / MANIFEST} are damaged. Use another copy."
                ) from None
        facts: F = self._derived[kind]
        return facts

    def derived(self, derive: Callable[[Run], T]) -> T:
        """`derive(self)`, computed once."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        value: T = self._derived[derive]
        return value

    def result_rows(self) -> tuple[list[str], list[list[object]]]:
        """The columns and rows of `results`."""
        machine_column = ["machine"] if self.manifest.machines else []
        rows = []
        for trial in self._screened.good:
            about: list[object] = list(map(self.plans[trial.benchmark].factors.get, self._factors))
            if machine_column:
                about.append(trial.machine)
            for metric, value in trial.values.items():
                unit = self.manifest.metrics[metric].unit
                rows.append([*trial.key, metric, float(value), unit, *about])
        return [*RESULT_COLUMNS, *self._factors, *machine_column], rows

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row per good trial and metric, as in `results.csv`."""
        columns, rows = self.result_rows()
        return self._with_factors(pd.DataFrame(rows, columns=columns))

    @property
    def failed_trials(self) -> list[Failure]:
        """Trials that failed, timed out or gave a different answer. None enters a statistic."""
        return self._screened.failures

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The trials that failed, timed out or gave a different answer, with their stderr."""
        return pd.DataFrame(self.failed_trials, columns=Failure._fields)

    @property
    def claims(self) -> pd.DataFrame:
        """The verdicts, as in `claims.csv`."""
        claims = upgrade.claims(self.stored_claims(), self).reindex(columns=CLAIM_COLUMNS)
        if secrets := clear_secrets(self.folder):
            return claims.assign(claim=claims["claim"].map(secrets.mask))
        return claims

    def stored_claims(self) -> pd.DataFrame:
        """`claims.csv` itself, by the rules of the labkit that wrote it."""
        if not (self.folder / CLAIMS).exists():
            raise InputError(f"{self.folder} has no verdicts yet. Resume the run to finish it.")
        return read_table(self.folder / CLAIMS, ["claim"])

    @cached_property
    def missing_trials(self) -> int:
        """How many trials resuming would measure."""
        return count_missing(self._trials, self.plans)

    @property
    def background_cores(self) -> float:
        """Cores that other work kept busy during the trials; NaN if those were too brief.

        Trials that only count are left out, since no load changes a count.
        """
        exact = {name for name, metric in self.manifest.metrics.items() if metric.exact}
        timed = [each for each in self._trials if not each.values or each.values.keys() - exact]
        return background_cores(timed)

    @property
    def load_warning(self) -> str:
        """Empty unless other work may have disturbed the timings."""
        if not self.background_cores > BUSY_CORES:
            return ""
        return (
            f"Other work, on the machine or its host, kept {self.background_cores:.1f} cores busy "
            "during the timings."
        )

    def require_no_failures(self) -> None:
        """Raise a `MeasurementError` with each failed variant's first failure and its stderr."""
        faults = [each for each in self.failed_trials if not self.plans[each.benchmark].may_fail]
        if faults:
            raise MeasurementError(
                describe_failures(
                    faults, names_benchmarks=len(self.plans) > 1, advice=self.status_advice
                )
            )

    def status_advice(self, variant: str) -> str:
        """Names `--exit-status`, where the run has that option and it would help."""
        has_option = "exit_status" in self.manifest.parameters
        return status_advice(self._trials, variant) if has_option else ""

    def tolerated_failures(self) -> str:
        """What failed where that is no fault, as a search's guess may, with what it printed."""
        tolerated = [each for each in self.failed_trials if self.plans[each.benchmark].may_fail]
        if any(each.stderr.strip() for each in tolerated):
            return describe_failures(tolerated, names_benchmarks=True)
        return ""

    def copy_to(self, folder: Path) -> None:
        copy_data(self.folder, folder)

    def values(self, benchmark: str, variant: str, metric: str) -> dict[int, float]:
        """The good values by round."""
        return self._values.get((benchmark, variant, metric), {})

    def trials(self, benchmark: str) -> list[Trial]:
        """The benchmark's trials as they are stored, good or not."""
        return [trial for trial in self._trials if trial.benchmark == benchmark]

    def median(self, benchmark: str, variant: str, metric: str) -> float:
        values = self.values(benchmark, variant, metric).values()
        return float(statistics.median(values)) if values else math.nan

    def median_text(self, benchmark: str, variant: str, metric: str) -> str:
        unit = self.manifest.metrics[metric].unit
        return format_quantity(self.median(benchmark, variant, metric), unit)

    def caveat(self, benchmark: str, variant: str, metric: str) -> str:
        """Why this figure must feed no verdict; empty if it may."""
        caveats = self._plan(benchmark).variants.get(variant, {})
        return caveats.get(metric) or caveats.get(EVERY_METRIC, "")

    def confidence(self, benchmark: str) -> float:
        """Higher for a benchmark that could have been given more rounds, or was."""
        return confidence_at(len(self.manifest.looks.get(benchmark, [])))

    def change_kind(self, metric: str) -> str:
        """In which words a change of this metric is told."""
        return kind_of(metric, self.manifest.metrics[metric].unit)

    def compare(
        self, benchmark: str, variant: str, metric: str, baseline: str | None = None
    ) -> Comparison:
        """`variant` over `baseline` (by default the benchmark's first), in the rounds both have."""
        baseline = baseline or next(iter(self._plan(benchmark).variants))
        ours, theirs = (self.values(benchmark, name, metric) for name in (variant, baseline))
        kind, confidence = self.manifest.metrics[metric], self.confidence(benchmark)
        comparison = ratio_by_round(ours, theirs, exact=kind.exact, confidence=confidence)
        caveat = self.caveat(benchmark, variant, metric) or self.caveat(benchmark, baseline, metric)
        failures = [each for each in self.failed_trials if each.benchmark == benchmark]
        return allowing_for_failures(
            dataclasses.replace(comparison, caveat=caveat, kind=self.change_kind(metric)),
            how_it_failed(failures, variant),
            how_it_failed(failures, baseline),
            worse=-1 if kind.unit == "ops/s" else 1,
        )

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Every variant over its benchmark's baseline, for every metric that it has."""
        rows = []
        for plan in self.plans.values():
            baseline, *others = plan.variants
            for variant in others:
                for metric in self.manifest.metrics:
                    if self.values(plan.name, variant, metric):
                        found = self.compare(plan.name, variant, metric)
                        change = found.in_words("lower", "cannot tell", "higher")
                        figures = (found.ratio, found.low, found.high, found.rounds, change)
                        said = (found.caveat, str(found))
                        rows.append((plan.name, variant, baseline, metric, *figures, *said))
        columns = ["benchmark", "variant", "baseline", "metric"]
        columns += ["ratio", "low", "high", "rounds", "change", "caveat", "in words"]
        return self._with_factors(pd.DataFrame(rows, columns=columns))

    def series(self, kind: str) -> pd.DataFrame:
        """The good trials' series of one kind, such as "heap", each with its trial's keys.

        `disturbed` is true where other work kept the machine busy during that trial.
        """
        tables = [
            pd.read_csv(self.series_file(trial.series[kind])).assign(
                benchmark=trial.benchmark,
                variant=trial.variant,
                round=trial.round,
                disturbed=background_cores([trial]) > BUSY_CORES,
            )
            for trial in self._screened.good
            if kind in trial.series
        ]
        empty = pd.DataFrame(columns=RESULT_COLUMNS[:3])
        return self._with_factors(pd.concat(tables, ignore_index=True) if tables else empty)

    def series_table(self, name: str, text_columns: Sequence[str]) -> pd.DataFrame:
        table = read_table(self.series_file(name), text_columns)
        if self._withholds and FAILURE_COLUMN in table:
            table[FAILURE_COLUMN] = table[FAILURE_COLUMN].where(
                table[FAILURE_COLUMN] == "", WITHHELD
            )
        return table

    def series_file(self, name: str) -> Path:
        path = self.folder / "series" / Path(name).name
        if not path.is_file():
            raise InputError(f"{path} is missing. Copy the run folder with its series/.")
        return path

    def _plan(self, benchmark: str) -> BenchmarkPlan:
        if benchmark not in self.plans:
            raise InputError(f"No benchmark {benchmark!r}. There are: {'; '.join(self.plans)}.")
        return self.plans[benchmark]

    def _with_factors(self, table: pd.DataFrame) -> pd.DataFrame:
        for factor in self._factors:
            by_benchmark = {name: plan.factors.get(factor) for name, plan in self.plans.items()}
            table[factor] = table["benchmark"].map(by_benchmark)
        return table

    @cached_property
    def _factors(self) -> list[str]:
        return list(dict.fromkeys(name for plan in self.plans.values() for name in plan.factors))

    @cached_property
    def _screened(self) -> Screening:
        return screen(self._trials, self.plans)

    @cached_property
    def _values(self) -> dict[tuple[str, str, str], dict[int, float]]:
        values: dict[tuple[str, str, str], dict[int, float]] = {}
        for trial in self._screened.good:
            for metric, value in trial.values.items():
                values.setdefault((*trial.key[:2], metric), {})[trial.round] = value
        return values


def is_unfinished(run: Run) -> bool:
    return bool(run.missing_trials) or run.manifest.searching
