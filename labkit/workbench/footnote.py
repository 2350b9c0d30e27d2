"""What stands under every answer: the count of verdicts, and how far to trust the run."""

from labkit.measure.claims import count_verdicts
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.units import counted


def footnote(result: Result, run: Run) -> str:
    own = _provenance(run)
    if result.basis:
        own = f"{result.basis} Our engine: {own[0].lower()}{own[1:]}"
    return f"{counts(result)} {own}".lstrip()


def counts(result: Result) -> str:
    """Of every row of `claims.csv`."""
    return count_verdicts((claim.source, claim.verdict) for claim in result.claims)


def _provenance(run: Run) -> str:
    manifest = run.manifest
    scale = manifest.parameters.get("scale")
    clauses = [f"{run.origin.capitalize()} on {manifest.started[:10]}"]
    if scale:
        clauses[0] += f" at {scale} scale"
    if rounds := {plan.rounds for plan in manifest.benchmarks}:
        most = counted(max(rounds), "round")
        clauses.append(f"in up to {most}" if len(rounds) > 1 else f"in {most}")
    clauses.append(f"on {counted(manifest.machine.usable_cores, 'core')} ({manifest.machine.cpu})")
    parts = [f"{', '.join(clauses)}."]
    if max(rounds, default=0) > 1:
        parts.append("Brackets hold 95% intervals.")
    if manifest.machines:
        machines = counted(len(manifest.machines), "machine")
        parts.append(f"It ran on a cluster of {machines}, with each round on one.")
    if scale == "smoke":
        parts.append("Smoke scale only shows that everything runs; draw no conclusion from it.")
    if run.load_warning:
        parts.append(run.load_warning)
    if len(run.failures):
        parts.append(f"{counted(len(run.failures), 'trial')} failed and entered no statistic.")
    if run.missing_trials:
        parts.append(f"The run is unfinished: it lacks {counted(run.missing_trials, 'trial')}.")
    return " ".join(parts)
