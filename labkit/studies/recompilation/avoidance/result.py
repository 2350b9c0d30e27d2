"""The verdicts on the first set, and the answer in a few sentences."""

from labkit.changes import TIME, format_change
from labkit.haskell.edits import Edit
from labkit.lsp import scripts
from labkit.lsp.metrics import LOAD, PER_EDIT
from labkit.measure.claims import Claim
from labkit.measure.results import ChartRow, Result
from labkit.measure.run import Run
from labkit.measure.wording import is_gain, listed, speed, yes_or_no
from labkit.studies.recompilation.avoidance.other_sessions import on_the_least_gain
from labkit.studies.recompilation.sets.claims import (
    PUBLISHED_STRATEGIES,
    THE_ENGINE,
    conditions,
    figure_claim,
    published_ratio,
    sets_of,
    with_table_claims,
)
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import large_recording
from labkit.units import counted

_BEST = "on-demand-bytecode"


def conclude(run: Run) -> Result:
    (benchmark,) = sets_of(run)
    engine = run.compare(benchmark, _BEST, "total time")
    recorded = large_recording(benchmark)
    server = recorded.change("total time", _BEST, "baseline")
    published = published_ratio(benchmark, "total time", _BEST, "baseline")
    main = _main_claims(run)
    in_our_engine = [
        f"In {THE_ENGINE}, a session of white-space edits is {speed(engine)}, "
        f"on {conditions(run)}.",
        *_on_code_edits(run),
    ]
    answer = [
        f"{yes_or_no([server])}: with all the study's changes together, HLS gets through a session "
        f"of edits {server.estimate}, where the study found it {format_change(published, TIME)}.",
        f"Ours is the real server, on a generated project of {recorded.modules:,} modules "
        "where the study had about 2,000, and with the study's edit, which changes no code that "
        "is used.",
        on_the_least_gain(),
        " ".join(in_our_engine),
    ]
    return Result(
        answer=answer,
        details=[_on_responses(benchmark), _changes(run, benchmark), *_on_unreached_body(run)],
        chart_row=ChartRow(
            change="HLS with all three changes", published=published, measured=server
        ),
        claims=with_table_claims(run, main),
        headlines=main,
        measured_here=in_our_engine,
        basis=recorded.basis,
    )


def _on_responses(benchmark: str) -> str:
    cell = ("average time per response", _BEST, "baseline")
    found = large_recording(benchmark).change(*cell)
    published = format_change(published_ratio(benchmark, *cell), TIME)
    return (
        "On the real server, a single answer to the editor is "
        f"{speed(found, with_interval=False)}, where the study found it {published}."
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
    return [name for name in measured if run.compare(name, _BEST, PER_EDIT).rounds]


def _on_code_edits(run: Run) -> list[str]:
    if not (edits := _code_edits(run)):
        return []
    times = [run.compare(name, _BEST, PER_EDIT) for name in edits]
    unspared = sum(run.compare(name, _BEST, "rebuilds per edit").ratio >= 1 for name in edits)
    timed = f"{sum(map(is_gain, times)) or 'none'} got clearly faster"
    if not any(each.has_interval for each in times):
        timed = "the rounds are too few to judge their time"
    return [
        f"The engine also took {counted(len(edits), 'edit')} of code, in a project of "
        f"{run.facts(SetFacts).small_project.modules} modules: {len(edits) - unspared or 'none'} "
        f"needed fewer rebuilds, and {timed}."
    ]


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
