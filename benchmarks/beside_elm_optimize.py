"""labkit's Elm rewrites beside elm-optimize-level-2, which has to be on the PATH.

npm install --global elm-optimize-level-2@0.4.0
"""

import gzip
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import labkit
from labkit.measure.experiment import Benchmark
from labkit.measure.plans import Experiment
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.settings import Settings
from labkit.measure.study import Study
from labkit.studies.elm.bundles import real_program, with_list_benchmarks
from labkit.studies.elm.engines import ENGINES
from labkit.studies.elm.experiment import (
    JUDGED_LENGTH,
    LIST_BENCHMARKS,
    METRICS,
    REAL_PROGRAM,
    SIZES,
    list_job,
    real_job,
    timed,
)
from labkit.studies.elm.rewrites import DIRECT, LOOPS, ORIGINAL, rewrite_source
from labkit.toolchains.install import install

PEER = "elm-optimize-level-2"
ROUNDS = 15
REWRITE = "import sys; from labkit.studies.elm import rewrite; rewrite(*sys.argv[1:])"


def rewrite_both(scratch: Path) -> dict[str, bytes]:
    """Times both tools as commands, start-up included, and returns the programs."""
    files = {name: scratch / f"{name}.js" for name in ("original", "labkit", PEER)}
    files["original"].write_bytes(with_list_benchmarks(real_program()))
    commands = [
        [PEER, str(files["original"]), f"--output={files[PEER]}"],
        [sys.executable, "-c", REWRITE, str(files["original"]), str(files["labkit"])],
    ]
    times = labkit.compare(
        list(map(shlex.join, commands)), rounds=3, out=scratch / "t", report=False
    )
    theirs, ours = times.to_dict("records")
    print(
        f"time to rewrite: labkit {ours['elapsed_s']:.2f} s, {PEER} {theirs['elapsed_s']:.2f} s, "
        f"ratio {ours['ratio']:.2f} ({ours['low']:.2f} to {ours['high']:.2f})"
    )
    original = files["original"].read_bytes()
    programs = {name: rewrite_source(original, name).source for name in (ORIGINAL, DIRECT, LOOPS)}
    return programs | {PEER: files[PEER].read_bytes()}


def time_outputs(programs: dict[str, bytes], out: Path) -> Run:
    engine, sizes = ENGINES["node-24"], SIZES["paper"]
    install(engine.pin)
    jobs = {name: list_job(name, JUDGED_LENGTH, 1, sizes) for name in LIST_BENCHMARKS}
    jobs[REAL_PROGRAM] = real_job(1, sizes)
    benchmarks = [timed(name, engine, programs, job) for name, job in jobs.items()]
    return measure(benchmarks, ROUNDS, out)


def measure(benchmarks: list[Benchmark], rounds: int, out: Path) -> Run:
    experiment = Experiment(benchmarks, METRICS, rounds, warmups=0)
    study = Study(
        "beside_elm_optimize", Settings, lambda _: experiment, lambda _: Result(answer=[])
    )
    return study.run(Settings(out=str(out)))


def main() -> None:
    if not shutil.which(PEER):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        programs = rewrite_both(Path(scratch))
        for name, text in programs.items():
            print(f"{name}: {len(text):,} bytes, {len(gzip.compress(text)):,} gzipped")
        run = time_outputs(programs, Path(scratch, "speed"))
        for plan in run.manifest.benchmarks:
            ratios = (
                f"{name} {run.compare(plan.name, name, 'throughput')}"
                for name in (DIRECT, LOOPS, PEER)
            )
            print(f"speed-up of {plan.name}: {', '.join(ratios)}")
        run.require_no_failures()


if __name__ == "__main__":
    main()
