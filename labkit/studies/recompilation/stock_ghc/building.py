"""One edit to a generated project, and what a stock `ghc --make` then does."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labkit.files import exclusively, projects_folder
from labkit.formats.build_log import progress_of
from labkit.formats.rts_summary import read_summary
from labkit.haskell.build import run_ghc
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.scratch import Scratch
from labkit.studies.recompilation.engine.cache import digest
from labkit.toolchains.ghc import Ghc, ghc_environment
from labkit.units import counted

REBUILDS, ELAPSED, ALLOCATED = "GHC rebuilds", "total elapsed", "allocated"
METRICS = PROCESS_METRICS | {REBUILDS: Metric("count", exact=True), ALLOCATED: Metric("bytes")}
# Splices load dynamic objects. Without -dynamic, GHC would write a static one too.
OBJECT_CODE = ("-O0", "-dynamic", "-no-link")


@dataclass(frozen=True)
class Case:
    shape: ProjectShape
    module: str
    edit: Edit


def _kept_folder(ghc: Ghc, flags: Sequence[str], project: GeneratedProject) -> Path:
    key = digest(repr((ghc.build, list(flags), project.digest())).encode())
    return projects_folder() / f"stock-{key[:16]}"


def built_project(ghc: Ghc, flags: Sequence[str], project: GeneratedProject) -> Path:
    """The project after one whole build. An interrupted one goes on from its files."""
    folder = _kept_folder(ghc, flags, project)
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder / ".lock", "another labkit to build the project"):
        if not (folder / ".built").exists():
            shown = " ".join(flag.partition("=")[0] for flag in flags)
            size = counted(len(project.plans), "module")
            print(f"Building {size} with {ghc.label} {shown}", file=sys.stderr)
            if not (folder / ".written").exists():
                project.write(folder)
                (folder / ".written").touch()
            run_ghc(ghc, ["--make", *flags, *project.paths], folder, "the generated project")
            (folder / ".built").touch()
    return folder


def rebuild(ghc: Ghc, flags: Sequence[str], case: Case, harness: Harness) -> Observation:
    """Each trial edits a fresh copy of the built project, so that all make the very same edit."""
    project = GeneratedProject(case.shape)
    built, log = built_project(ghc, flags, project), harness.raw / "build.log"
    path, text = project.edit(case.module, case.edit)
    with Scratch() as scratch:
        copy = shutil.copytree(built, scratch / "project")  # with its times, which 9.2 reads
        (copy / path).write_bytes(text)
        argv: list[str | Path] = [ghc.executable, "--make", *flags, *project.paths]
        usage = harness.run(argv, stdout=log, env=ghc_environment(), cwd=copy)
    lines = filter(None, map(progress_of, log.read_text("utf-8").splitlines()))
    rebuilt = pd.DataFrame([(m.module, m.reason) for m in lines], columns=["module", "reason"])
    series = {"rebuilt": rebuilt} if harness.round == 1 else {}
    return Observation(process_values(usage) | {REBUILDS: len(rebuilt)}, series=series)


def first_check(
    ghc: Ghc, flags: Sequence[str], shape: ProjectShape, harness: Harness
) -> Observation:
    """Check a project of which nothing is built yet, as an editor does when it first opens one."""
    with Scratch() as scratch:
        return _build_all(ghc, flags, GeneratedProject(shape), scratch, harness)


def clean_build(
    ghc: Ghc, flags: Sequence[str], shape: ProjectShape, harness: Harness
) -> Observation:
    """What it builds is kept, which spares the edits a first build of their own."""
    project = GeneratedProject(shape)
    kept = _kept_folder(ghc, flags, project)
    kept.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="trial-", dir=kept.parent) as scratch:
        folder = Path(scratch, "project")
        observed = _build_all(ghc, flags, project, folder, harness)
        (folder / ".built").touch()
        if not kept.exists():
            folder.rename(kept)
    return observed


def _build_all(
    ghc: Ghc, flags: Sequence[str], project: GeneratedProject, folder: Path, harness: Harness
) -> Observation:
    project.write(folder)
    summary = harness.raw / "ghc.rts"
    argv: list[str | Path] = [ghc.executable, "--make", *flags, *project.paths]
    argv += ["+RTS", f"-s{summary}", "-RTS"]
    usage = harness.run(argv, stdout=harness.raw / "build.log", env=ghc_environment(), cwd=folder)
    allocated = read_summary(summary.read_text("utf-8"))["allocated_bytes"]
    return Observation(process_values(usage) | {ALLOCATED: allocated})
