"""The verdicts on the first set, and the answer in a few sentences."""

from labkit.haskell.edits import Edit
from labkit.lsp import scripts
from labkit.lsp.metrics import LOAD
from labkit.measure.claims import Claim
from labkit.measure.results import Result, Summary
from labkit.measure.run import Run
from labkit.measure.wording import listed, opening, span, speed
from labkit.studies.recompilation.sets.claims import (
    PUBLISHED_STRATEGIES,
    both_ratios,
    conditions,
    figure_claim,
    published_ratio,
    server_ratio,
    sets_of,
    with_table_claims,
)
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import server_conditions
from labkit.units import counted, format_number

_BEST = "on-demand-bytecode"


def conclude(run: Run) -> Result:
    (benchmark,) = sets_of(run)
    engine = run.compare(benchmark, _BEST, "total time")
    server = server_ratio(benchmark, "total time", _BEST, "baseline")
    published = published_ratio(benchmark, "total time", _BEST, "baseline")
    total = figure_claim(run, benchmark, "total time", _BEST, "baseline")
    main = _main_claims(run)
    edits = _code_edits(run)
    answer = [
        f"{opening(total)}: with the study's three changes, a session of white-space edits in the "
        f"real HLS is {speed(server)}, where the study found {format_number(1 / published)}. That "
        f"is recorded, on {server_conditions()}; the study had about 2,000 and 20.",
        f"In labkit's own engine, on {conditions(run)}, such a session is {speed(engine)}.",
        _on_responses(benchmark),
    ]
    unfavourable = "edits of code were not measured"
    if edits:
        unfavourable = _on_code_edits(run, edits)
        answer.append(f"White space is the kindest edit: {unfavourable}.")
    return Result(
        answer=answer,
        details=[_changes(run, benchmark), *_on_unreached_body(run)],
        summary=Summary(
            published=f"{format_number(published)} of the time",
            measured=f"for white-space edits, {both_ratios(run, server, engine)}",
            unfavourable=unfavourable,
        ),
        claims=with_table_claims(run, main),
        headlines=main,
    )


def _on_responses(benchmark: str) -> str:
    cell = (benchmark, "average time per response", _BEST, "baseline")
    return (
        f"A single response of the real HLS takes {server_ratio(*cell)} of the baseline's time, "
        f"where the study found {format_number(published_ratio(*cell))}."
    )


def _main_claims(run: Run) -> list[Claim]:
    """Each change against the one before it, on what it set out to improve; then all three."""
    baseline, avoid, serialize, on_demand = PUBLISHED_STRATEGIES
    steps = [
        ("GHC rebuilds", avoid, baseline),
        ("total time", avoid, baseline),
        (LOAD, serialize, avoid),
        (LOAD, on_demand, serialize),
        ("total time", on_demand, baseline),
        ("max residency", on_demand, baseline),
    ]
    return [figure_claim(run, sets_of(run)[0], *step) for step in steps]


def _code_edits(run: Run) -> list[str]:
    """The benchmarks that edit more than a comment, and in which both strategies worked."""
    names = (f"edit: {edit}" for edit in scripts.MAIN_EDITS if edit is not Edit.COMMENT)
    measured = (name for name in names if name in run.plans)
    return [name for name in measured if run.compare(name, _BEST, "time per edit").rounds]


def _on_code_edits(run: Run, edits: list[str]) -> str:
    times = [run.compare(name, _BEST, "time per edit").ratio for name in edits]
    unspared = sum(run.compare(name, _BEST, "rebuilds per edit").ratio >= 1 for name in edits)
    modules = run.facts(SetFacts).small_project.modules
    return (
        f"in our engine, {counted(len(edits), 'edit')} of code, at {modules} modules, take "
        f"{span(times)} of the baseline's time, with no rebuild saved in {unspared} of them"
    )


def _changes(run: Run, benchmark: str) -> str:
    changes = [
        f"{metric} from {run.median_text(benchmark, 'baseline', metric)} to "
        f"{run.median_text(benchmark, _BEST, metric)}"
        for metric in ("GHC rebuilds", "max residency", "total time")
    ]
    return f"In our engine, the three changes together take {listed(changes)}."


def _on_unreached_body(run: Run) -> list[str]:
    name = f"edit: {Edit.UNREACHED_BODY}"
    if name not in run.plans:
        return []
    ours, theirs = (
        run.median_text(name, each, "rebuilds per edit") for each in ("per-definition", _BEST)
    )
    return [
        "Take an edit to a function that no splice reaches, in a module that splices use. The "
        f"study's best strategy rebuilds {theirs} of {run.facts(SetFacts).small_project.modules} "
        f"modules. Our own, per-definition, rebuilds {ours}, and is "
        f"{speed(run.compare(name, 'per-definition', 'time per edit', _BEST))}."
    ]
