"""A plan that still runs the real commands, but whose names, facts and findings hold no secret."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from labkit.lazy import pd
from labkit.masking.fingerprint import fingerprint
from labkit.masking.secrets import Secrets
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches, Experiment, MoreRounds, Plan, Search
from labkit.measure.process import TrialError
from labkit.measure.run import Run
from labkit.measure.run_folder import mask_bytes, mask_files
from labkit.measure.settings import FolderSettings, secrets_of


def masked_plan(make: Callable[[Any], Plan], settings: FolderSettings) -> Plan:
    plan = make(settings)
    # A study of the user's own has its commands in its inputs, and not among its parameters.
    secrets = secrets_of(settings).plus(*plan.inputs.values())
    changes: dict[str, Any] = {}
    if isinstance(plan, Experiment):
        changes["benchmarks"] = [_benchmark(each, secrets) for each in plan.benchmarks]
    elif isinstance(plan, Search):
        changes["choose"] = partial(_choose, plan.choose, secrets)
    if secrets:
        changes |= {
            "inputs": {secrets.mask(name): secrets.mask(v) for name, v in plan.inputs.items()},
            "toolchains": secrets.masked(plan.toolchains),
            "watched": {secrets.mask(name): path for name, path in plan.watched.items()},
            "facts": plan.facts.model_validate(secrets.masked(plan.facts.model_dump(mode="json"))),
            "products": {name: mask_bytes(v, secrets.mask) for name, v in plan.products.items()},
            "fingerprint": fingerprint(secrets),
        }
    return replace(plan, **changes)


def _benchmark(benchmark: Benchmark, secrets: Secrets) -> Benchmark:
    variants = [
        Variant(
            secrets.mask(variant.name),
            partial(_measure, variant.measure, secrets),
            secrets.masked(variant.caveats),
        )
        for variant in benchmark.variants
    ]
    return replace(
        benchmark,
        name=secrets.mask(benchmark.name),
        variants=variants,
        factors=secrets.masked(benchmark.factors),
        answer_group=secrets.masked(benchmark.answer_group),
    )


def _measure(
    measure: Callable[[Harness], Observation], secrets: Secrets, harness: Harness
) -> Observation:
    try:
        seen = measure(harness)
    except TrialError as error:
        reason, stderr = secrets.mask_output(str(error)), secrets.mask_output(error.stderr)
        raise error.reworded(reason, stderr) from None
    finally:
        if secrets:  # what tools write there often begins with the command
            mask_files(harness.raw.rglob("*"), secrets.mask_known)
    if not secrets:
        return seen
    answer = seen.answer and secrets.mask_known(seen.answer)
    return replace(seen, answer=answer, series=_series(seen.series, secrets))


def _series(series: Mapping[str, pd.DataFrame], secrets: Secrets) -> dict[str, pd.DataFrame]:
    def mask(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        # Text of several lines is what a tool printed. Other text is a name.
        return secrets.mask_output(cell) if "\n" in cell else secrets.mask(cell)

    masked = {kind: table.copy() for kind, table in series.items()}
    for table in masked.values():
        for column in table.select_dtypes(exclude=["number", "bool"]):
            table[column] = table[column].map(mask)
    return masked


@dataclass(frozen=True)
class _MaskedBatches:
    batches: Batches
    secrets: Secrets

    @property
    def width(self) -> int:
        return self.batches.width

    def measure_batches(self, *benchmarks: Benchmark) -> Run:
        return self.batches.measure_batches(*(_benchmark(b, self.secrets) for b in benchmarks))

    def extend(self, benchmark: Benchmark, more_rounds: MoreRounds) -> None:
        self.batches.extend(_benchmark(benchmark, self.secrets), more_rounds)


def _choose(choose: Callable[[Batches], None], secrets: Secrets, batches: Batches) -> None:
    choose(_MaskedBatches(batches, secrets))
