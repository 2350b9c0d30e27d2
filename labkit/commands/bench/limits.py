"""The figures of a run of `bench` that `--fail-over` holds to a limit."""

from collections.abc import Iterator, Mapping, Sequence

from labkit.commands.bench.facts import ALL_VARIANTS, BenchFacts
from labkit.commands.bench.figures import Figure, Figures
from labkit.commands.bench.findings import Outcome, outcomes_of
from labkit.measure.run import Run
from labkit.measure.stats import quotients
from labkit.running.further_rounds import further_rounds
from labkit.running.gate import Gated


def more_rounds(limits: Mapping[str, float], run: Run, benchmark: str) -> int | None:
    figures = Figures(run, lambda _: ALL_VARIANTS)
    rows = list(gated(run, figures, outcomes_of(run, figures), limits))
    return further_rounds(limits, rows, run, benchmark)


def gated(
    run: Run, figures: Figures, outcomes: Sequence[Outcome], limits: Mapping[str, float]
) -> Iterator[Gated]:
    """Only a commit inside a range may be skipped: a limit is about the range's two ends."""
    inner = {name for history in run.facts(BenchFacts).histories for name in history.names[1:-1]}
    baseline = next((each for each in outcomes if each.figures), None)
    for outcome in outcomes:
        if outcome is baseline or (outcome.failure and outcome.name in inner):
            continue
        # A suite may gain a benchmark, which has nothing to be compared with.
        shared = [each for each in outcome.figures if baseline and each in baseline.figures]
        for metric in limits:
            held = [figure for figure in shared if figure.metric == metric]
            if baseline and held:
                yield from (_row(run, figures, outcome, baseline, figure) for figure in held)
            else:
                yield Gated(outcome.name, metric, None, fault=outcome.failure)


def _row(run: Run, figures: Figures, outcome: Outcome, baseline: Outcome, figure: Figure) -> Gated:
    subject = " in ".join(filter(None, [figure.benchmark, outcome.name]))
    change, fault = outcome.figures[figure].change, outcome.lapse or baseline.lapse
    if outcome.has_other_output:
        what = "exit status" if outcome.has_other_status else "output"
        fault = f"its {what} is not that of {baseline.name}"
    if figure.metric == "residency":  # a peak, which is no average over rounds
        if change and change.direction > 0 and not figures.peak(outcome.name).is_known:
            fault = fault or "its peak may be higher than any that the collector saw"
        return Gated(subject, figure.metric, change, fault=fault)
    benchmark = figures.benchmark(outcome.name, figure)
    return Gated(
        subject,
        figure.metric,
        change,
        ratios=quotients(*(figures.values(each.name, figure) for each in (outcome, baseline))),
        benchmark=benchmark,
        looks=run.manifest.looks.get(benchmark, ()),
        fault=fault,
    )
