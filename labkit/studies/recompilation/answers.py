"""A run's result in a few computed sentences."""

from labkit.haskell.edits import Edit
from labkit.measure.claims import tally
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.recompilation.claims import (
    LOAD,
    deep_first_benchmarks,
    published_figure,
    sets_of,
    table_claims,
    variants_of,
)
from labkit.studies.recompilation.experiment import TOP_FIRST
from labkit.units import counted, format_number


def set_1_answer(run: Run) -> list[str]:
    (benchmark,) = sets_of(run)
    best = "on-demand-bytecode"

    def change(metric: str) -> str:
        old, new = (run.median_text(benchmark, name, metric) for name in ("baseline", best))
        return f"{metric} from {old} to {new}"

    ratio = _ratio(run.compare(benchmark, best, "total time"))
    published = _published_ratio(benchmark, "total time", best, "baseline")
    sentences = [
        f"{_opening(run)}, the study's three changes together take {change('GHC rebuilds')}, "
        f"{change('max residency')} and {change('total time')}. The ratio of total times is "
        f"{ratio}; the study published {published}.",
        _tally(run),
    ]
    unreached = f"edit: {Edit.UNREACHED_BODY}"
    if unreached in variants_of(run):
        ours, theirs = (
            run.median_text(unreached, name, "rebuilds per edit")
            for name in ("per-definition", best)
        )
        sentences.append(
            f"In a project of {run.manifest.facts['small_project']['modules']} modules, after an "
            "edit to a function that no splice reaches, in a module that splices use, the number "
            f"of modules rebuilt is {theirs} under the study's best strategy and {ours} under our "
            "own, per-definition. The ratio of their times for that edit is "
            f"{_ratio(run.compare(unreached, 'per-definition', 'time per edit', best))}."
        )
    return sentences


def set_2_answer(run: Run) -> list[str]:
    benchmark = sets_of(run)[0]
    gains = [
        f"{_ratio(run.compare(benchmark, strategy, LOAD))} with {strategy}, where the study "
        f"published {_published_ratio(benchmark, LOAD, strategy, 'avoid-recompile')}"
        for strategy in ("serialize-core", "on-demand-bytecode")
    ]
    core, interfaces = (
        run.median_text(benchmark, "serialize-core", metric)
        for metric in ("Core files", "interface files")
    )
    deep = " and ".join(
        f"{_ratio(run.compare(name, 'serialize-core', LOAD))} after a deep one "
        f"({name.rpartition(': ')[2]})"
        for name in deep_first_benchmarks(run)
    )
    return [
        f"{_opening(run)}, avoid-recompile loads the project for the hover benchmark in "
        f"{run.median_text(benchmark, 'avoid-recompile', LOAD)}. The ratio to "
        f"that is {', and '.join(gains)}. The price is {core} of Core files, beside {interfaces} "
        "of interfaces.",
        _tally(run),
        f"With {counted(run.manifest.facts['small_project']['modules'], 'module')}, the ratio for "
        f"serialize-core is {_ratio(run.compare(TOP_FIRST, 'serialize-core', LOAD))} after a first "
        f"edit near the top, {deep}.",
    ]


def _opening(run: Run) -> str:
    project = run.manifest.facts["project"]
    kind = "a generated project" if project["shape"] else "the given project"
    return (
        f"{run.origin.capitalize()} with labkit's own IDE core, not HLS, on {kind} of "
        f"{counted(project['modules'], 'module')}"
    )


def _tally(run: Run) -> str:
    verdicts = [claim.verdict for name in sets_of(run) for claim in table_claims(run, name)]
    return f"Verdicts on the {len(verdicts)} ratios in the published tables: {tally(verdicts)}."


def _published_ratio(benchmark: str, metric: str, strategy: str, over: str) -> str:
    new, old = (published_figure(benchmark, name, metric) for name in (strategy, over))
    return format_number(new / old)


def _ratio(measured: Comparison) -> str:
    if measured.rounds == 0:
        return "unknown (no trial succeeded)"
    text = str(measured)
    return text if measured.has_interval else f"{text} (too few rounds to tell)"
