"""A user's own experiment, in a few lines of a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from labkit.commands.compare.facts import BENCHMARK
from labkit.commands.compare.plan import commands_experiment
from labkit.commands.compare.result import CompareResult, conclude
from labkit.errors import InputError
from labkit.measure.claims import ratio_claim
from labkit.measure.metrics import PROCESS_METRICS
from labkit.measure.plans import Experiment
from labkit.measure.run import Run
from labkit.measure.settings import ClusterSettings, Rounds
from labkit.measure.study import Study
from labkit.running.exit_status import ExitStatuses, exit_status_option


class OwnSettings(ClusterSettings):
    rounds: Rounds = 10
    exit_status: ExitStatuses = exit_status_option()


@dataclass(frozen=True)
class Expectation:
    """A claim that `variant`'s `metric` is `ratio` times the first variant's."""

    statement: str
    variant: str
    ratio: float
    metric: str = "total elapsed"


def study(
    name: str,
    variants: Mapping[str, str],
    claims: Sequence[Expectation] = (),
    *,
    same_output: bool = False,
    exit_status: int | Sequence[int] = (),
) -> Study[Any, Any]:
    """An experiment for `labkit.start`. `variants` are commands by name, the baseline first.

    They may end with 0, with an `exit_status` given here, or with one that the notebook sets.
    """
    always = OwnSettings.parse({"exit_status": exit_status}).exit_status
    if len(variants) < 2:
        raise InputError("A study compares variants with the first. Give at least two.")
    for claim in claims:
        if claim.variant not in list(variants)[1:] or claim.metric not in PROCESS_METRICS:
            raise InputError(
                f"The claim {claim.statement!r} needs a variant from {list(variants)[1:]} "
                f"and a metric from {list(PROCESS_METRICS)}."
            )
        if not claim.ratio > 0 or claim.ratio == 1:
            raise InputError(f"The claim {claim.statement!r} needs a positive ratio other than 1.")

    def experiment(settings: OwnSettings) -> Experiment:
        accepted = [*always, *settings.exit_status]
        plan = commands_experiment(
            variants, settings.rounds, same_output=same_output, accepted=accepted
        )
        if always:  # no parameter holds these, and they are a part of the run's identity
            return replace(plan, inputs={**plan.inputs, "the study's exit_status": str(always)})
        return plan

    def judge(run: Run) -> CompareResult:
        judged = [
            ratio_claim(c.statement, c.ratio, run.compare(BENCHMARK, c.variant, c.metric))
            for c in claims
        ]
        return replace(conclude(run), claims=judged)

    return Study(name, OwnSettings, experiment, judge)
