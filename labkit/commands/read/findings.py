"""What a log says is wrong, with its evidence and what to try next. docs/read.md has the limits."""

from labkit.commands.read import build_findings, memory_findings, time_findings
from labkit.commands.read.case import Case, Finding, Weighed
from labkit.formats.reading import Reading


def diagnose(reading: Reading) -> list[Finding]:
    """The cause that matters most comes first."""
    case = Case(reading)
    checks = [*memory_findings.CHECKS, *build_findings.CHECKS]
    if not case.is_profiled:
        checks += time_findings.CHECKS
    found = [weighed for check in (*checks, _miscounted) if (weighed := check(case))]
    return [each.finding for each in sorted(found, key=lambda each: -each.weight)]


def _miscounted(case: Case) -> Weighed | None:
    if not (reasons := list(dict.fromkeys(case.miscounts.values()))):
        return None
    finding = Finding(
        "miscounted",
        "Some of these figures are ones that the runtime is known to get wrong.",
        " ".join(reasons),
        "Compare runs on elapsed time, total CPU time and peak RSS, as `labkit compare` does.",
    )
    return Weighed(0, finding)
