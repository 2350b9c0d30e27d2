"""The parts that every report has, for a notebook to display."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from labkit.charts.ratios import ratio_chart
from labkit.charts.series import PUBLISHED
from labkit.charts.text import Answer, Group, Prose, Table
from labkit.charts.theme import Chart
from labkit.commands.compare.charts import true_comparisons
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.study import Study
from labkit.units import counted
from labkit.workbench import verdict_tables
from labkit.workbench.footnote import footnote

__all__ = [
    "all_verdicts",
    "answer",
    "details",
    "failures",
    "machine",
    "medians",
    "ratios_chart",
    "verdicts",
    "verdicts_chart",
]


def answer(study: Study[Any, Any], run: Run) -> Prose:
    """The result in a few computed sentences, then how far to trust it."""
    result: Result = study.result(run)
    opening, rest = result.opening_and_rest()
    return Answer([*opening, *rest, footnote(result, run)], boxed=len(opening))


def details(study: Study[Any, Any], run: Run) -> Group:
    """What the answer leaves out, folded away."""
    result: Result = study.result(run)
    return Group([Prose(result.details)], "The answer in more detail")


def verdicts(study: Study[Any, Any], run: Run) -> Group:
    """The study's main claims, then its others folded away, then labkit's own checks."""
    return verdict_tables.main_first(study.result(run), run.origin)


def all_verdicts(study: Study[Any, Any], run: Run) -> Group:
    """The same, with nothing folded."""
    return verdict_tables.in_full(study.result(run), run.origin)


def verdicts_chart(study: Study[Any, Any], run: Run) -> Chart | Prose:
    """Each main claim's published ratio beside its measured one."""
    rows, kinds = [], []
    for claim in verdict_tables.main_claims(study.result(run)):
        statement = (claim.stand_in or claim).statement
        for label, found in verdict_tables.labelled_ratios(claim, run.origin).items():
            if found:
                rows.append((statement, label, found.ratio, found.low, found.high, str(found)))
                kinds.append(found.kind)
        if claim.measured and claim.measured.rounds:
            figures = (claim.published, math.nan, math.nan, claim.published_text)
            rows.append((statement, PUBLISHED, *figures))
    if not rows:
        return Prose([])
    return ratio_chart(
        pd.DataFrame(rows, columns=["claim", "source", "ratio", "low", "high", "in words"]),
        label="claim",
        color="source",
        title=f"Main claims: published beside {_and_ours(rows, run)}",
        subtitle=["Bars are 95% intervals. A published figure has none."],
        axis_title="after the change, against before",
        kinds=kinds,
    )


def _and_ours(rows: Sequence[tuple[Any, ...]], run: Run) -> str:
    is_of_both = any(row[1] not in (PUBLISHED, run.origin) for row in rows)
    return "the real server and our engine" if is_of_both else run.origin


def medians(run: Run, benchmark: str, metric: str) -> Table:
    """Each variant's median, and its change from the baseline."""
    plan = run.plans[benchmark]
    baseline = next(iter(plan.variants))
    rows = [
        (
            variant,
            run.median_text(benchmark, variant, metric),
            "" if variant == baseline else str(found),
            str(found.rounds),
            run.caveat(benchmark, variant, metric),
        )
        for variant in plan.variants
        for found in [run.compare(benchmark, variant, metric)]
    ]
    columns = ["variant", f"median {metric}", "change (95% interval)", "rounds", "caveat"]
    table = pd.DataFrame(rows, columns=columns)
    return Table(table if table["caveat"].any() else table.drop(columns="caveat"))


def ratios_chart(run: Run) -> Chart:
    """Every variant over its baseline, metric by metric."""
    table = true_comparisons(run)
    return ratio_chart(
        table,
        label="variant",
        color="metric",
        title=f"Each variant against the first ({run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="against the first",
        kinds=[run.change_kind(each) for each in table["metric"]],
    )


def failures(run: Run) -> Table | Prose:
    """Any failed trials, with their stderr; those that failed alike share a row."""
    if run.failures.empty:
        return Prose([])
    table = run.failures.assign(
        rounds=[str(number or "warm-up") for number in run.failures["round"]]
    )
    alike = ["benchmark", "variant", "status", "reason", "stderr"]
    table = table.groupby(alike, sort=False)["rounds"].agg(", ".join).reset_index()
    return Table(
        table[["benchmark", "variant", "rounds", "reason", "stderr"]],
        notes=[
            "These entered no statistic. A variant that fails twice without ever working is not "
            "tried again. One that gives a different answer once is left out of every round."
        ],
    )


def machine(run: Run) -> Table:
    """Where, with what and how the run was made."""
    manifest = run.manifest
    warm_up = f"{counted(manifest.warmups, 'trial')} of each timed variant, discarded"
    given = {name: value for name, value in manifest.parameters.items() if value not in (None, [])}
    machines = {f"machine {name}": each for name, each in (manifest.machines or {}).items()}
    rows = [
        ("started", f"{manifest.started[:16].replace('T', ' ')} UTC, by labkit {manifest.labkit}"),
        *((name, str(each)) for name, each in (machines or {"machine": manifest.machine}).items()),
        *(
            (found.name, found.state + (f" ({found.advice})" if found.advice else ""))
            for found in manifest.conditions
        ),
        ("other work during the timings", _background(run)),
        *manifest.toolchains.items(),
        ("warm-up", warm_up if manifest.warmups else "none"),
        *((f"parameter {name}", _plain(value)) for name, value in given.items()),
    ]
    return Table(pd.DataFrame(rows, columns=["item", "value"]))


def _background(run: Run) -> str:
    cores = run.background_cores
    return "too brief to tell" if math.isnan(cores) else f"{cores:.2f} cores busy on average"


def _plain(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)
