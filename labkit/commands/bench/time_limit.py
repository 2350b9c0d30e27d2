"""How long a run of the command may take, so that one that never ends does not hang the rest.

A default limit is only there to end such a run. It follows from stored trials alone.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.measure.records import Trial

# A tenfold slowdown is still measured on a machine that has become five times as busy.
FACTOR, LEAST_S = 50, 30
# Valgrind is about fifty times as slow, and a probe of residency copies the heap over and over.
COUNTING_FACTOR, LEAST_COUNTING_S = 500, 120
# Until some variant has run to its end, there is nothing to scale from.
UNSCALED_S = 3600


@dataclass(frozen=True)
class Limit:
    """`origin` says where a default comes from, and is empty for the user's own."""

    seconds: float
    origin: str = ""

    def hold(self, measure: Callable[[Harness], Observation], harness: Harness) -> Observation:
        try:
            return measure(replace(harness, time_limit_s=self.seconds))
        except TrialError as error:
            if not error.timed_out:
                raise
            advice = "; ".join(filter(None, [self.origin, "raise it with --time-limit"]))
            raise TrialError(f"{error} ({advice})", error.stderr, timed_out=True) from None


UNSCALED = Limit(UNSCALED_S, "the default limit until a variant has run")


def scaled_from(name: str, trials: Iterable[Trial]) -> Limit:
    """For every variant's ordinary runs, from the good `trials` of the first that works."""
    seconds = max(LEAST_S, math.ceil(FACTOR * _longest_s(trials)))
    return Limit(seconds, f"the default limit, scaled from {name}")


def for_counting(trials: Iterable[Trial]) -> Limit:
    """For a variant's runs under Valgrind or a probe, from its own good `trials`."""
    seconds = max(LEAST_COUNTING_S, math.ceil(COUNTING_FACTOR * _longest_s(trials)))
    return Limit(seconds, "the default limit, scaled from its ordinary runs")


def _longest_s(trials: Iterable[Trial]) -> float:
    """CPU time counts too, since threads may have to take turns. A suite stores neither."""
    return max(
        max(trial.values.get("time", trial.took_s), trial.values.get("cpu", 0)) for trial in trials
    )
