"""Compile one crate once: plainly, under Cachegrind, or under DHAT."""

import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError, MeasurementError
from labkit.files import file_sha256, programs_folder
from labkit.formats.cachegrind import read_cachegrind
from labkit.formats.dhat import read_dhat
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.measure.process import Usage
from labkit.scratch import Scratch
from labkit.studies.rustc import real_crate
from labkit.studies.rustc.crates import OWN, REAL, TOPICS, Crate
from labkit.studies.rustc.traces import plain_name, traced
from labkit.toolchains.native import gcc_tool, valgrind_call
from labkit.toolchains.rustc import Rustc

MACRO_SOURCE = Path(__file__).with_name("tokens.rs")
METRICS = {
    "instructions": Metric("count", exact=True),
    "blocks allocated": Metric("count", exact=True),
    "bytes allocated": Metric("bytes", exact=True),
    "peak heap": Metric("bytes", exact=True),
    **PROCESS_METRICS,
}
FUNCTIONS_KEPT = 150

_CHECK = ("--crate-type=lib", "--crate-name=subject", "--emit=metadata")
_ERROR_LINES_SHOWN = 12


@dataclass(frozen=True)
class Job:
    """`path` is the root file of a crate on disk. Otherwise the crate's source is written out."""

    rustc: Rustc
    crate: Crate
    flags: Sequence[str] = ()
    path: Path | None = None


def macro_library(rustc: Rustc) -> Path:
    flags = ["--crate-type=proc-macro", "-O", "-Dwarnings", f"-Clinker={gcc_tool('gcc')}"]
    return _library(rustc, MACRO_SOURCE, "libtokens.so", flags)


def real_job(rustc: Rustc, crate: Crate) -> Job:
    flags = [*real_crate.FLAGS, "--crate-type=lib", "--crate-name=smallvec", "--emit=metadata"]
    source = real_crate.root_file(real_crate.SMALLVEC, gcc_tool("ar"))
    smallvec = _library(rustc, source, "libsmallvec.rmeta", flags)
    return Job(
        rustc,
        crate,
        [*real_crate.FLAGS, "--cfg", 'feature="std"', "--extern", f"smallvec={smallvec}"],
        real_crate.root_file(real_crate.UNICODE_NORMALIZATION, gcc_tool("ar")),
    )


def _library(rustc: Rustc, source: Path, output: str, flags: Sequence[str]) -> Path:
    """A library works only with the compiler that built it."""
    key = hashlib.sha256(f"{rustc.build} {file_sha256(source)}".encode()).hexdigest()[:16]
    library = (programs_folder() / output).with_stem(f"{Path(output).stem}-{key}")
    if not library.exists():
        programs_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=programs_folder(), prefix=".build-") as scratch:
            if errors := _errors(rustc, [str(source), *flags], scratch):
                raise MeasurementError(f"{rustc.label} could not build {output}:\n{errors}")
            Path(scratch, output).replace(library)
    return library


def files_of(rustc: Rustc, path: Path, flags: Sequence[str]) -> list[Path]:
    """Every file that the user's crate reads. One that does not compile is refused."""
    with Scratch() as scratch:
        arguments = [str(path), *_CHECK, "--emit=dep-info", *flags]
        if errors := _errors(rustc, arguments, str(scratch)):
            raise InputError(
                f"{rustc.label} does not compile {path.name}. Mend it, or set rustc_flags, "
                f"such as --edition=2018.\n{errors}"
            )
        rules = (scratch / "subject.d").read_text("utf-8")
    return [Path(name.replace("\\ ", " ")) for name in re.findall(r"^([^#].*):$", rules, re.M)]


def _errors(rustc: Rustc, arguments: Sequence[str], out: str) -> str:
    result = subprocess.run(
        [rustc.executable, *arguments, "--out-dir", out],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    lines = result.stderr.strip().splitlines()[:_ERROR_LINES_SHOWN]
    return ("\n".join(lines) or "It gave no reason.") if result.returncode else ""


def time_it(job: Job, harness: Harness) -> Observation:
    with _compiled(job, harness) as (usage, _):
        return Observation(process_values(usage))


def count_instructions(job: Job, harness: Harness) -> Observation:
    with _compiled(job, harness, "cachegrind", "--cache-sim=no") as (_, output):
        profile = read_cachegrind(output.read_text("utf-8", "replace"))
    names = profile["function"].map(plain_name)
    profile = (
        profile.groupby(names)["instructions"].sum().sort_values(ascending=False).reset_index()
    )
    profile.to_csv(harness.raw / "functions.csv", index=False)
    series = {"traces": traced(job.crate.name, profile)}
    if job.crate.name in (*TOPICS, REAL, OWN):
        series["functions"] = profile.head(FUNCTIONS_KEPT)
    values = {"instructions": float(profile["instructions"].sum())}
    return Observation(values, series={kind: rows for kind, rows in series.items() if len(rows)})


def count_allocations(job: Job, harness: Harness) -> Observation:
    with _compiled(job, harness, "dhat") as (_, output):
        sites = read_dhat(output.read_text("utf-8", "replace"))
    columns = {
        "blocks allocated": "blocks",
        "bytes allocated": "allocated_bytes",
        "peak heap": "peak_bytes",
    }
    traces = traced(job.crate.name, sites)
    values = {metric: float(sites[column].sum()) for metric, column in columns.items()}
    return Observation(values, series={"traces": traces} if len(traces) else {})


@contextmanager
def _compiled(
    job: Job, harness: Harness, tool: str = "", *options: str
) -> Iterator[tuple[Usage, Path]]:
    with Scratch() as scratch:
        profiler = []
        if job.path is None:
            (scratch / "subject.rs").write_text(job.crate.source, "utf-8")
        if tool:
            profiler = valgrind_call(tool, scratch / "profile", *options)
        argv = [*profiler, str(job.rustc.executable), str(job.path or "subject.rs"), *_CHECK]
        # The user's flags may name files relative to where they are.
        usage = harness.run(
            [*argv, *job.flags, "--out-dir", str(scratch)],
            env={key: value for key, value in os.environ.items() if key != "RUSTC_LOG"},
            cwd=None if job.path else scratch,
        )
        yield usage, scratch / "profile"
