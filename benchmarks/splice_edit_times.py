"""Time a clean build and some edits of a project: as it is, with the plugin, and with a block.

    python benchmarks/splice_edit_times.py DIR export:src/A.hs body:src/B.hs --ghc-options=-O0

The builds and the edits are those of `labkit rebuilds`, in copies. The block is made of the things
named with --block, which are those of its --try.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from labkit import show
from labkit.commands.rebuilds.editing import Change, file_change
from labkit.commands.rebuilds.facts import AS_IT_IS, ELAPSED, METRICS, REBUILDS
from labkit.commands.rebuilds.remedies import Evidence, Remedy, block_for, combined, remedies_for
from labkit.commands.rebuilds.trials import rebuild_each
from labkit.commands.rebuilds.working_copy import WorkingCopy
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches, Search
from labkit.measure.results import Result
from labkit.measure.settings import Settings
from labkit.measure.study import Study
from labkit.project.project import Project, split_options
from labkit.scratch import Scratch

CLEAN = "clean build"
EVERYTHING_APPLIES = Evidence(is_optimised=True, has_splices=True, links=True, most_modules=2)

Trial = Callable[[WorkingCopy, Harness], Observation]


def clean_build(copy: WorkingCopy, harness: Harness) -> Observation:
    copy.discard()
    build = copy.built(harness, is_detailed=False)
    return Observation({ELAPSED: build.elapsed_s, REBUILDS: len(build.compiled)})


def edit(change: Change, copy: WorkingCopy, harness: Harness) -> Observation:
    return rebuild_each(copy, [change], [], harness)


def measure(
    project: Project, ways: Sequence[Remedy], trials: dict[str, tuple[Trial, int]], batches: Batches
) -> None:
    with Scratch() as home:
        copies = [WorkingCopy(project, home / str(place), way) for place, way in enumerate(ways)]
        for name, (trial, rounds) in trials.items():
            variants = [Variant(copy.way.name, partial(trial, copy)) for copy in copies]
            batches.measure_batches(Benchmark(name, variants, rounds=rounds, warms_up=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("edits", nargs="*", metavar="KIND:FILE")
    parser.add_argument("--ghc")
    parser.add_argument("--ghc-options")
    parser.add_argument("--block", nargs="+", default=["plugin", "linker", "one-way"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clean-rounds", type=int, default=1)
    parser.add_argument("--out")
    given = parser.parse_args()
    project = Project.open(given.project, ghc=given.ghc, flags=split_options(given.ghc_options))
    block = combined(remedies_for(project, EVERYTHING_APPLIES, given.block))
    plugin = remedies_for(project, EVERYTHING_APPLIES, ["plugin"])
    ways = [Remedy(name=AS_IT_IS, ghc=project.ghc), *plugin, block]
    trials: dict[str, tuple[Trial, int]] = {CLEAN: (clean_build, given.clean_rounds)}
    for kind, _, file in (each.partition(":") for each in given.edits):
        change = file_change(project, file, kind)
        trials[change.label] = (partial(edit, change), given.rounds)
    search = Search(
        choose=partial(measure, project, ways, trials),
        metrics=METRICS,
        rounds=max(given.rounds, given.clean_rounds),
        warmups=0,
        inputs={"the project": project.digest},
    )
    study = Study("splice_edit_times", Settings, lambda _: search, lambda _: Result(answer=[]))
    run = study.run(Settings(out=given.out))
    print(block_for(block, project))
    for name in run.plans:
        for metric in (REBUILDS, ELAPSED):
            print(show.medians(run, name, metric))
    run.require_no_failures()


if __name__ == "__main__":
    main()
