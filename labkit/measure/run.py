"""A run folder, opened for reading: its tidy tables and the comparisons that follow from them."""

import dataclasses
import math
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pandas as pd

from labkit.errors import InputError, MeasurementError
from labkit.files import write_atomically
from labkit.measure.experiment import EVERY_METRIC
from labkit.measure.machine import BUSY_CORES
from labkit.measure.records import (
    FAILURES_TO_GIVE_UP,
    MANIFEST,
    TRIALS,
    BenchmarkPlan,
    Trial,
    read_manifest,
    read_trials,
)
from labkit.measure.run_folder import CLAIMS, RESULTS, read_table
from labkit.measure.stats import Comparison, paired_ratio
from labkit.units import counted, format_quantity

RESULT_COLUMNS = ["benchmark", "variant", "round", "metric", "value", "unit"]
FAILURE_COLUMNS = ["benchmark", "variant", "round", "status", "reason", "stderr"]

_DATA_FILES = (TRIALS, RESULTS, CLAIMS, MANIFEST)
_STDERR_LINES_SHOWN = 10
_SHORTEST_LOAD_SAMPLE_S = 1


class Run:
    """The results in a run folder. Opening one measures, installs and writes nothing."""

    def __init__(self, folder: str | Path, *, just_measured: bool = False) -> None:
        self.folder = Path(folder).expanduser()
        self.manifest = read_manifest(self.folder)
        self.origin = "measured" if just_measured else "recorded"
        self.plans = {plan.name: plan for plan in self.manifest.benchmarks}
        self._trials = read_trials(self.folder)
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

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row per good trial and metric, as in `results.csv`."""
        metrics = self.manifest.metrics
        rows = [
            (*trial.key, metric, float(value), metrics[metric].unit)
            for trial in self._good
            for metric, value in trial.values.items()
        ]
        table = self._with_factors(pd.DataFrame(rows, columns=RESULT_COLUMNS))
        if self.manifest.machines:
            table["machine"] = [trial.machine for trial in self._good for _ in trial.values]
        return table

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Trials that failed, timed out or gave a different answer. None enters a statistic."""
        rows = [
            (*trial.key, str(trial.status), trial.reason, trial.stderr)
            for trial in self._trials
            if trial.status != "ok"
        ]
        rows += [(*key, "different answer", reason, "") for key, reason in self._wrong.items()]
        return pd.DataFrame(rows, columns=FAILURE_COLUMNS)

    @property
    def claims(self) -> pd.DataFrame:
        """The verdicts, as in `claims.csv`."""
        if not (self.folder / CLAIMS).exists():
            raise InputError(f"{self.folder} has no verdicts yet. Resume the run to finish it.")
        return read_table(self.folder / CLAIMS, ["claim"])

    @cached_property
    def missing_trials(self) -> int:
        """How many trials resuming would measure."""
        by_case = defaultdict(list)
        for trial in self._trials:
            by_case[trial.key[:2]].append(trial)
        missing = 0
        for plan in self.plans.values():
            for trials in (by_case[plan.name, variant] for variant in plan.variants):
                if len(trials) < FAILURES_TO_GIVE_UP or any(t.status == "ok" for t in trials):
                    missing += plan.rounds - sum(trial.round > 0 for trial in trials)
        return missing

    @property
    def background_cores(self) -> float:
        """Cores that other work kept busy during the trials; NaN if those were too brief.

        Trials that only count are left out, since no load changes a count.
        """
        exact = {name for name, metric in self.manifest.metrics.items() if metric.exact}
        timed = [each for each in self._trials if not each.values or each.values.keys() - exact]
        return _background_cores(timed)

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
        guesses = [plan.name for plan in self.plans.values() if plan.may_fail]
        failures = self.failures[~self.failures["benchmark"].isin(guesses)]
        if failures.empty:
            return
        lines = [f"{counted(len(failures), 'trial')} failed and entered no statistic."]
        for row in failures.drop_duplicates(["benchmark", "variant"]).to_dict("records"):
            where = f" in {row['benchmark']}" if len(self.plans) > 1 else ""
            lines.append(f"  {row['variant']}{where}: {row['reason']}")
            lines += [f"    {line}" for line in row["stderr"].splitlines()[-_STDERR_LINES_SHOWN:]]
        raise MeasurementError("\n".join(lines))

    def copy_to(self, folder: Path) -> None:
        """Copy the run's data, without `raw/` and the report."""
        folder.mkdir(parents=True, exist_ok=True)
        for path in [*self.folder.glob("series/*.csv"), *map(self.folder.joinpath, _DATA_FILES)]:
            if path.exists():
                target = folder / path.relative_to(self.folder)
                target.parent.mkdir(exist_ok=True)
                write_atomically(target, path.read_bytes())

    def values(self, benchmark: str, variant: str, metric: str) -> dict[int, float]:
        """The good values by round."""
        return self._values.get((benchmark, variant, metric), {})

    def trials(self, benchmark: str) -> list[Trial]:
        """The benchmark's trials as they are stored, good or not."""
        return [trial for trial in self._trials if trial.benchmark == benchmark]

    def median(self, benchmark: str, variant: str, metric: str) -> float:
        return float(pd.Series(self.values(benchmark, variant, metric), dtype=float).median())

    def median_text(self, benchmark: str, variant: str, metric: str) -> str:
        unit = self.manifest.metrics[metric].unit
        return format_quantity(self.median(benchmark, variant, metric), unit)

    def caveat(self, benchmark: str, variant: str, metric: str) -> str:
        """Why this figure must feed no verdict; empty if it may."""
        caveats = self._plan(benchmark).variants.get(variant, {})
        return caveats.get(metric) or caveats.get(EVERY_METRIC, "")

    def compare(
        self, benchmark: str, variant: str, metric: str, baseline: str | None = None
    ) -> Comparison:
        """`variant` over `baseline` (by default the benchmark's first), in the rounds both have."""
        baseline = baseline or next(iter(self._plan(benchmark).variants))
        ours, theirs = (self.values(benchmark, name, metric) for name in (variant, baseline))
        rounds = sorted(ours.keys() & theirs.keys())
        comparison = paired_ratio(
            [ours[round_] for round_ in rounds],
            [theirs[round_] for round_ in rounds],
            exact=self.manifest.metrics[metric].exact,
        )
        caveat = self.caveat(benchmark, variant, metric) or self.caveat(benchmark, baseline, metric)
        return dataclasses.replace(comparison, caveat=caveat)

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
                        rows.append((plan.name, variant, baseline, metric, *figures, found.caveat))
        columns = ["benchmark", "variant", "baseline", "metric"]
        columns += ["ratio", "low", "high", "rounds", "change", "caveat"]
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
                disturbed=_background_cores([trial]) > BUSY_CORES,
            )
            for trial in self._good
            if kind in trial.series
        ]
        empty = pd.DataFrame(columns=RESULT_COLUMNS[:3])
        return self._with_factors(pd.concat(tables, ignore_index=True) if tables else empty)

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
        plans = self.plans.values()
        for factor in dict.fromkeys(name for plan in plans for name in plan.factors):
            by_benchmark = {plan.name: plan.factors.get(factor) for plan in plans}
            table[factor] = table["benchmark"].map(by_benchmark)
        return table

    @cached_property
    def _finished(self) -> list[Trial]:
        """Trials that ran to their end, in the order of the plan: baselines first."""
        cases = [(plan.name, variant) for plan in self.plans.values() for variant in plan.variants]
        place = {case: index for index, case in enumerate(cases)}
        finished = (trial for trial in self._trials if trial.status == "ok")
        return sorted(finished, key=lambda trial: (place[trial.key[:2]], trial.round))

    @cached_property
    def _wrong(self) -> dict[tuple[str, str, int], str]:
        first: dict[str, Trial] = {}
        wrong = {}
        for trial in (trial for trial in self._finished if trial.answer is not None):
            right = first.setdefault(self.plans[trial.benchmark].answer_group, trial)
            if trial.answer != right.answer:
                wrong[trial.key] = (
                    f"answered {trial.answer!r}, but {right.variant} "
                    f"answered {right.answer!r} in round {right.round}"
                )
        return wrong

    @cached_property
    def _good(self) -> list[Trial]:
        """A variant that was wrong once is not trusted in its other rounds either."""
        distrusted = {key[:2] for key in self._wrong}
        return [trial for trial in self._finished if trial.key[:2] not in distrusted]

    @cached_property
    def _values(self) -> dict[tuple[str, str, str], dict[int, float]]:
        values: dict[tuple[str, str, str], dict[int, float]] = {}
        for trial in self._good:
            for metric, value in trial.values.items():
                values.setdefault((*trial.key[:2], metric), {})[trial.round] = value
        return values


def _background_cores(trials: list[Trial]) -> float:
    took_s = sum(trial.took_s for trial in trials)
    others_s = sum(trial.other_cpu_s for trial in trials)
    return max(others_s / took_s, 0) if took_s >= _SHORTEST_LOAD_SAMPLE_S else math.nan
