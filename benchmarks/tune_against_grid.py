"""Hold `labkit tune` against an exhaustive grid, by default on eight jobs that did not shape it.

Every step is a run folder under --out, so the script resumes.
"""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from tune_jobs.held_out import HELD_OUT
from tune_jobs.shaping import SHAPING

import labkit
from labkit.commands.tune.facts import TuneFacts
from labkit.commands.tune.ranking import DEFAULT, flags_of, name_of
from labkit.commands.tune.settings import ELAPSED, TuneSettings
from labkit.commands.tune.target import METRICS, target_of
from labkit.haskell.rts_flags import size_text
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.machine import this_machine
from labkit.measure.plans import Experiment
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.settings import Settings
from labkit.measure.stats import Comparison
from labkit.measure.study import Study

JOBS = HELD_OUT | SHAPING
NEAR = 1.05
MOST_SHARE = 0.15
# A setting this far behind the default cannot win, so it is not waited for.
HOPELESS = 1.6
LIMIT_S = 60


@dataclass(frozen=True)
class Grid:
    """Its `finalists` meet again, so that its best is not the luckiest of many."""

    cores: Sequence[str]
    nurseries: Sequence[str]
    old_generations: Sequence[str]
    rounds: int = 3
    finalists: int = 5
    final_rounds: int = 6
    fresh_rounds: int = 20

    def settings(self, *, is_threaded: bool) -> list[str]:
        axes = (self.cores if is_threaded else [""], self.nurseries, self.old_generations)
        return [" ".join(filter(None, flags)) for flags in product(*axes)]

    def __str__(self) -> str:
        axes = (self.cores, self.nurseries, self.old_generations)
        cores, nurseries, old = (", ".join(each or "none" for each in axis) for axis in axes)
        return (
            f"The grid is [{cores}] by [{nurseries}] by [{old}], {self.rounds} runs of each. A "
            "program that is not threaded has no first axis.\n"
            f"Its {self.finalists} fastest meet in {self.final_rounds} more rounds, which are not "
            f"counted as its runs. Their winner, the tuner's pick and the default then meet in "
            f"{self.fresh_rounds} fresh rounds, which give the ratios and their 95% intervals."
        )


EVERY = f"-N{this_machine().usable_cores}"
FULL = Grid(
    ["-N1", EVERY, f"{EVERY} -qg", f"{EVERY} -qg1"],
    ["-A1m", "-A4m", "-A16m", "-A64m", "-A256m"],
    ["", "-O64m", "-O512m", "-F4", "-H256m"],
)
# ghc-gc-tune 0.3.1 doubles -A from 16k to 512m and -H from 1m to 1g, and runs each point once.
# It reads statistics under names that GHC has since changed, so its grid is run here.
GC_TUNE_GRID = [
    f"-A{size_text(2**nursery)} -H{size_text(2**heap)}"
    for nursery, heap in product(range(14, 30), range(20, 31))
]
TINY = Grid(["-N1"], ["-A1m", "-A16m"], [""], rounds=1, finalists=2, final_rounds=1, fresh_rounds=3)


@dataclass(frozen=True)
class Row:
    job: str
    default_s: float
    pick: str
    best: str
    over_best: Comparison
    over_default: Comparison
    runs: int
    grid_runs: int

    def __str__(self) -> str:
        return (
            f"{self.job}, {self.default_s:.2f} s | {self.pick} | {self.best} | {self.over_best} | "
            f"{self.over_default} | {self.runs} of {self.grid_runs}, "
            f"{self.runs / self.grid_runs:.0%}"
        )


def measure(command: str, names: Sequence[str], rounds: int, limit_s: float, out: Path) -> Run:
    target = target_of(command, TuneSettings())
    variants = [
        Variant(name, partial(target.measure, flags_of(name), limit_s, False))
        for name in dict.fromkeys(names)
    ]
    experiment = Experiment([Benchmark("job", variants)], METRICS, rounds, warmups=0)
    study = Study(out.name, Settings, lambda _: experiment, lambda _: Result(answer=[]))
    return study.run(Settings(out=str(out)))


def fastest(run: Run, count: int) -> list[str]:
    times = run.results[run.results["metric"] == ELAPSED].groupby("variant")["value"]
    whole = times.median()[times.count() >= times.count().max() - 1]
    return list(map(str, whole.nsmallest(count).index))


def contest(job: str, grid: Grid, out: Path, attempt: int, runs: int) -> Row:
    command = shlex.join(JOBS[job](out.absolute() / "input"))
    default = measure(command, [DEFAULT], 5, LIMIT_S, out / "default")
    default.require_no_failures()
    default_s = default.median("job", DEFAULT, ELAPSED)
    tuned = labkit.tune(command, seed=attempt, runs=runs, out=out / f"tune-{attempt}", report=False)
    pick = name_of(tuple(tuned["flags"][0]))
    program = Run(tuned.attrs["folder"]).facts(TuneFacts).program
    settings = grid.settings(is_threaded=program.is_threaded)
    swept = measure(command, settings, grid.rounds, HOPELESS * default_s, out / "grid")
    finalists = fastest(swept, grid.finalists) or [DEFAULT]
    (best,) = fastest(measure(command, finalists, grid.final_rounds, LIMIT_S, out / "final"), 1)
    field = [DEFAULT, pick, best]
    fresh = measure(command, field, grid.fresh_rounds, LIMIT_S, out / f"fresh-{attempt}")
    fresh.require_no_failures()
    return Row(
        job=job,
        default_s=default_s,
        pick=pick,
        best=best,
        over_best=fresh.compare("job", pick, ELAPSED, best),
        over_default=fresh.compare("job", pick, ELAPSED, DEFAULT),
        runs=int(tuned["runs"][0]),
        grid_runs=len(settings) * grid.rounds,
    )


def beside_gc_tune(row: Row, grid: Grid, out: Path) -> str:
    command = shlex.join(JOBS[row.job](out.absolute() / "input"))
    swept = measure(command, GC_TUNE_GRID, 1, HOPELESS * row.default_s, out / "gc-tune")
    pick = [*fastest(swept, 1), DEFAULT][0]
    fresh = measure(command, [row.best, pick], grid.fresh_rounds, LIMIT_S, out / "gc-tune-fresh")
    over_best = fresh.compare("job", pick, ELAPSED, row.best)
    return f"  ghc-gc-tune's {len(GC_TUNE_GRID)} runs pick {pick}: {over_best} of the grid's best"


def summary(rows: Sequence[Row]) -> str:
    near = sum(row.over_best.ratio <= NEAR for row in rows)
    surely = sum(row.over_best.high <= NEAR for row in rows)
    cheap = sum(row.runs <= MOST_SHARE * row.grid_runs for row in rows)
    share = sum(row.runs for row in rows) / sum(row.grid_runs for row in rows)
    slower = sum(row.over_default.ratio > 1 for row in rows)
    surely_slower = sum(row.over_default.direction > 0 for row in rows)
    return (
        f"Within 5% of the grid's best: {near} of {len(rows)}, {surely} with the whole interval "
        "(target: 7 of 8).\n"
        f"At most 15% of the grid's runs: {cheap} of {len(rows)}; {share:.0%} over all jobs.\n"
        f"Slower than the default: {slower}, {surely_slower} with the whole interval (target: 0)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = f"held out: {', '.join(HELD_OUT)}; shaping: {', '.join(SHAPING)}"
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=kinds)
    parser.add_argument("--out", type=Path, default=Path("runs/tune-against-grid"))
    parser.add_argument("--attempt", type=int, default=1, help="tune anew, against the same grids")
    parser.add_argument("--runs", type=int, default=TuneSettings().runs, help="the tuner's limit")
    parser.add_argument("--tiny", action="store_true", help="two settings, to try the script")
    parser.add_argument("--gc-tune", action="store_true", help="also run ghc-gc-tune's grid")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no job {min(unknown)}; {kinds}")
    grid, rows = TINY if arguments.tiny else FULL, []
    print(grid)
    print("job | pick | grid's best | pick over that | pick over default | all the tuner's runs")
    for job in arguments.jobs or HELD_OUT:
        rows.append(contest(job, grid, arguments.out / job, arguments.attempt, arguments.runs))
        print(rows[-1], flush=True)
        if arguments.gc_tune:
            print(beside_gc_tune(rows[-1], grid, arguments.out / job), flush=True)
    print(summary(rows))


if __name__ == "__main__":
    main()
