"""Sample both sides of a step, and keep what each line of each side costs."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, cached_property

from labkit.commands.bench.facts import (
    ALL_VARIANTS,
    ALLOCATION_SAMPLES,
    COSTS,
    RUNS,
    SAMPLED_ALLOCATION,
    SAMPLED_TIME,
    SAMPLES,
    BenchFacts,
)
from labkit.commands.bench.figures import Figure, Figures
from labkit.commands.bench.findings import outcomes_of, steps_of
from labkit.commands.bench.settings import BenchSettings
from labkit.commands.bench.stage import Stage
from labkit.haskell.sampler.frames import COLLECTOR, Frame, Role, Stack, charged_frame
from labkit.haskell.sampler.linking import sampler_environment
from labkit.haskell.sampler.log import Log, read_logs
from labkit.haskell.sampler.naming import Namer
from labkit.haskell.sampler.own_code import OwnCode
from labkit.lazy import pd
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.measure.run import Run
from labkit.running.sampling import namer_for, own_code_of

MOST_PAIRS = 4

_EXPLAINED = [Figure(metric) for metric in ("time", "cpu", "allocated", "instructions")]
_CALLED = (Role.LIBRARY, Role.FOREIGN)
# A short command is run again within its trial, until that has taken so long.
_LEAST_S, _MOST_RUNS = 0.5, 20
_LONGEST_TEXT = 200


def moved_pairs(run: Run) -> list[tuple[str, str]]:
    """The older and the newer side of each change in time or allocation, the largest first."""
    facts, figures = run.facts(BenchFacts), Figures(run, lambda _: ALL_VARIANTS)
    outcomes, least = outcomes_of(run, figures), run.settings(BenchSettings).least_step / 100
    changes = [
        (step.older.name, step.newer.name, step.change)
        for history in facts.histories
        for step in steps_of(run, history, outcomes, figures, least)
        if step.figure in _EXPLAINED
    ]
    in_ranges = {name for history in facts.histories for name in history.names}
    working = [each.name for each in outcomes if each.figures]
    for name in (name for name in working[1:] if name not in in_ranges):
        moved = figures.moved(name, working[0], _EXPLAINED, least)
        changes += [(working[0], name, change) for change in moved.values()]
    changes.sort(key=lambda each: min(each[2].ratio, 1 / max(each[2].ratio, 1)))
    return list(dict.fromkeys((older, newer) for older, newer, _ in changes))


class Side:
    """A variant that is built with the sampler."""

    def __init__(self, stage: Stage) -> None:
        # Its folder's path is as long as the variant's own.
        folder = stage.folder.with_name(f"p{stage.folder.name[1:]}")
        self._stage = replace(stage, folder=folder, is_sampled=True, _built=None)
        self._namer: Namer | None = None

    @cached_property
    def own(self) -> OwnCode:
        return own_code_of(self._stage.project)

    def measure(self, other: "Side", harness: Harness) -> Observation:
        """Amounts are those of one run of the command."""
        logs, runs = self._sample(harness, self._stage.settings.exit_status)
        if not self._namer:
            self._namer = namer_for(self._stage.project, self._stage.environment(), harness)
        spending = self._namer.spending(logs)
        is_edited = cache(lambda frame: self.own.code_of(frame) != other.own.code_of(frame))

        def by_line(amounts: Mapping[Stack, float]) -> defaultdict[Frame, float]:
            sums = defaultdict[Frame, float](float)
            for stack, amount in amounts.items():
                # What an edited function calls is its doing too, even if that did not change.
                edited = [frame for frame in stack if frame.role == Role.OWN and is_edited(frame)]
                charged = stack[-1] if stack[0] == COLLECTOR else charged_frame(stack)
                called = stack[-1:] if stack[-1].role in _CALLED else ()
                for frame in {charged, *edited[-1:], *called}:
                    sums[frame] += amount / runs
            return sums

        time, allocated = by_line(spending.time), by_line(spending.allocated_bytes)
        rows = [
            {
                "name": frame.name,
                "source": frame.source,
                "text": self.own.text_at(frame)[:_LONGEST_TEXT],
                "edited": frame.role == Role.OWN and is_edited(frame),
                "time": time[frame],
                "allocated": allocated[frame],
            }
            for frame in time | allocated
        ]
        values = {
            SAMPLED_TIME: sum(spending.time.values()) / runs,
            SAMPLED_ALLOCATION: sum(spending.allocated_bytes.values()) / runs,
            SAMPLES: spending.samples,
            ALLOCATION_SAMPLES: spending.allocation_samples,
            RUNS: runs,
        }
        return Observation(values, series={COSTS: pd.DataFrame(rows)} if rows else {})

    def _sample(self, harness: Harness, accepted: Collection[int]) -> tuple[list[Log], int]:
        stage, folder = self._stage, self._stage.folder / "samples"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        runs, elapsed_s = 0, 0.0
        while runs < _MOST_RUNS and elapsed_s < _LEAST_S:
            stage.install(replace(harness, time_limit_s=None), "", "")  # it may have to build
            environment = stage.environment() | sampler_environment(folder)
            usage = harness.run(stage.argv(), env=environment, cwd=stage.work, accepted=accepted)
            runs, elapsed_s = runs + 1, elapsed_s + usage.elapsed_s
        if not (logs := read_logs(folder)):
            raise TrialError("the command started none of the variant's own executables")
        return logs, runs
