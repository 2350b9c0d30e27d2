"""Which of a run's trials count, which failed, and how many are still to come."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labkit.measure.records import FAILURES_TO_GIVE_UP, BenchmarkPlan, Trial
from labkit.units import counted

_SHORTEST_LOAD_SAMPLE_S = 1
# From here on, a status is that of `timeout`, of a shell, or of a runtime that is out of memory.
_FIRST_SPECIAL_STATUS = 124
_FIRST_LINES_SHOWN, _LAST_LINES_SHOWN = 3, 7


class Failure(NamedTuple):
    benchmark: str
    variant: str
    round: int
    status: str
    reason: str
    stderr: str


@dataclass(frozen=True)
class Screening:
    """`good` is in the order of the plan, baselines first."""

    good: list[Trial]
    failures: list[Failure]


def screen(trials: Sequence[Trial], plans: Mapping[str, BenchmarkPlan]) -> Screening:
    """A variant that gave a wrong answer once is not trusted in its other rounds either."""
    cases = [(plan.name, variant) for plan in plans.values() for variant in plan.variants]
    place = {case: index for index, case in enumerate(cases)}
    finished = [trial for trial in trials if trial.status == "ok"]
    finished.sort(key=lambda trial: (place[trial.key[:2]], trial.round))
    wrong = _wrong_answers(finished, plans)
    distrusted = {(failure.benchmark, failure.variant) for failure in wrong}
    failed = [
        Failure(*trial.key, status=trial.status, reason=trial.reason, stderr=trial.stderr)
        for trial in trials
        if trial.status != "ok"
    ]
    good = [trial for trial in finished if trial.key[:2] not in distrusted]
    return Screening(good, failed + wrong)


def _wrong_answers(finished: list[Trial], plans: Mapping[str, BenchmarkPlan]) -> list[Failure]:
    first: dict[str, Trial] = {}
    wrong = []
    for trial in finished:
        if trial.answer is None or plans[trial.benchmark].answers_may_differ:
            continue
        right = first.setdefault(plans[trial.benchmark].answer_group, trial)
        if trial.answer != right.answer:
            reason = (
                f"answered {trial.answer!r}, but {right.variant} "
                f"answered {right.answer!r} in round {right.round}"
            )
            wrong.append(Failure(*trial.key, status="different answer", reason=reason, stderr=""))
    return wrong


def how_it_failed(failures: Iterable[Failure], variant: str) -> str:
    """Such as "new timed out in 2 trials". Empty if none of `failures` is the variant's."""
    statuses = [failure.status for failure in failures if failure.variant == variant]
    if not statuses:
        return ""
    if "different answer" in statuses:
        return f"{variant} gave a different answer"
    how = "timed out" if set(statuses) == {"timed out"} else "failed"
    return f"{variant} {how} in {counted(len(statuses), 'trial')}"


def status_advice(trials: Iterable[Trial], variant: str) -> str:
    """To follow a failure's reason, if the variant's program failed with one status every time."""
    # A trial that worked and has no status did not run the program: it may have built it.
    own = (each for each in trials if each.variant == variant)
    ends = {(each.status, each.exit_status) for each in own} - {("ok", None)}
    if len(ends) != 1:
        return ""
    ((outcome, status),) = ends
    if outcome != "failed" or status is None or status >= _FIRST_SPECIAL_STATUS:
        return ""
    return f" (if that is normal, give --exit-status {status}, or exit_status in a notebook)"


def count_missing(trials: Sequence[Trial], plans: Mapping[str, BenchmarkPlan]) -> int:
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.key[:2]].append(trial)
    missing = 0
    for plan in plans.values():
        for taken in (by_case[plan.name, variant] for variant in plan.variants):
            if len(taken) < FAILURES_TO_GIVE_UP or any(trial.status == "ok" for trial in taken):
                missing += plan.rounds - sum(trial.round > 0 for trial in taken)
    return missing


def background_cores(trials: Sequence[Trial]) -> float:
    """Cores that other work kept busy during the trials; NaN if those were too brief to tell."""
    took_s = sum(trial.took_s for trial in trials)
    others_s = sum(trial.other_cpu_s for trial in trials)
    return max(others_s / took_s, 0) if took_s >= _SHORTEST_LOAD_SAMPLE_S else math.nan


def describe_failures(
    failures: Sequence[Failure],
    *,
    names_benchmarks: bool,
    advice: Callable[[str], str] | None = None,
) -> str:
    """Each failed variant's first failure, with any `advice` on that variant, and its stderr."""
    first: dict[tuple[str, str], Failure] = {}
    for failure in failures:
        first.setdefault((failure.benchmark, failure.variant), failure)
    lines = [f"{counted(len(failures), 'trial')} failed and entered no statistic."]
    for failure in first.values():
        where = f" in {failure.benchmark}" if names_benchmarks else ""
        cure = advice(failure.variant) if advice else ""
        lines.append(f"  {failure.variant}{where}: {failure.reason}{cure}")
        lines += [f"    {line}" for line in both_ends(failure.stderr)]
    return "\n".join(lines)


def both_ends(stderr: str) -> list[str]:
    """A runtime puts the cause first, above its usage text; most programs put it last."""
    lines = stderr.strip("\n").splitlines()
    if len(lines) <= _FIRST_LINES_SHOWN + _LAST_LINES_SHOWN + 1:
        return lines
    return [*lines[:_FIRST_LINES_SHOWN], "[...]", *lines[-_LAST_LINES_SHOWN:]]


def indented(stderr: str) -> str:
    """Its first and last lines, to put below a message."""
    return "".join(f"\n    {line}" for line in both_ends(stderr))
