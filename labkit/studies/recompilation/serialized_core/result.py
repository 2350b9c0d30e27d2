"""The verdicts on the second set, and the answer in a few sentences."""

import math
from statistics import geometric_mean

from labkit.changes import TIME, format_change
from labkit.lsp.metrics import LOAD
from labkit.lsp.sets import SET_2
from labkit.measure.claims import (
    Claim,
    as_check,
    direction_claim,
    range_claim,
)
from labkit.measure.results import ChartRow, Result
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, mean_by_round, quotients, ratio_by_round
from labkit.measure.wording import listed, speed, yes_or_no
from labkit.studies.recompilation.serialized_core.experiment import (
    COLD_START,
    DEEP_EXPORT_FIRST,
    DEEP_FIRST,
    TOP_FIRST,
)
from labkit.studies.recompilation.sets.claims import (
    PUBLISHED_SET_1,
    PUBLISHED_STRATEGIES,
    THE_ENGINE,
    conditions,
    figure_claim,
    published_ratio,
    sets_of,
    with_engine,
    with_table_claims,
)
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import (
    Recording,
    large_recording,
    small_recording,
)
from labkit.units import counted

_, _AVOID, _SERIALIZE, _ON_DEMAND = PUBLISHED_STRATEGIES
# Our reading of a gain that is called minimal: at most this share of the time is saved.
_MINIMAL_GAIN = 0.2


def conclude(run: Run) -> Result:
    sets = sets_of(run)
    recorded, cold_start = large_recording(sets[0]), small_recording(COLD_START)
    server, engine = _mean_load(recorded.run, sets), _mean_load(run, sets)
    published = geometric_mean(published_ratio(name, LOAD, _SERIALIZE, _AVOID) for name in sets)
    cold = cold_start.change(LOAD, _SERIALIZE, _AVOID)
    in_our_engine = [
        f"In {THE_ENGINE}, a start with Core on disk is {speed(engine)}, on {conditions(run)}.",
        f"A cold one there is {speed(run.compare(COLD_START, _SERIALIZE, LOAD))}.",
    ]
    main = _main_claims(run)
    return Result(
        answer=[
            f"{yes_or_no([server])}: with Core on disk, HLS loads a project "
            f"{server.estimate} after a restart, where the study found it "
            f"{format_change(published, TIME)}.",
            f"Both are means of the study's {len(sets)} benchmarks, and ours is the real server on "
            f"a generated project of {recorded.modules:,} modules.",
            f"A first start, with no Core yet, is {speed(cold, with_interval=False)}, on "
            f"{cold_start.modules} modules.",
            " ".join(in_our_engine),
        ],
        details=[_on_demand(run, sets[0]), _price(run, sets[0]), _on_first_edits(run)],
        chart_row=ChartRow(change="HLS keeps Core on disk", published=published, measured=server),
        claims=[*with_table_claims(run, main), *_checks(run)],
        headlines=main,
        measured_here=in_our_engine,
        basis=recorded.basis,
    )


def _mean_load(run: Run, benchmarks: list[str]) -> Comparison:
    pairs = [
        (run.values(name, _SERIALIZE, LOAD), run.values(name, _AVOID, LOAD)) for name in benchmarks
    ]
    return mean_by_round(pairs).of(TIME)


def _main_claims(run: Run) -> list[Claim]:
    found = [
        figure_claim(run, benchmark, LOAD, *pair)
        for pair in ((_SERIALIZE, _AVOID), (_ON_DEMAND, _SERIALIZE))
        for benchmark in sets_of(run)
    ]
    # Set 1 begins with an edit to a deep file, and Set 2 with one near the top.
    server = _loss_of_gain(large_recording(PUBLISHED_SET_1), large_recording(SET_2[1]))
    engine = _on_loss_of_gain(run, DEEP_FIRST)
    statement = f"after a deep first edit, {_SERIALIZE} gains less than after one near the top"
    return [*found, with_engine(direction_claim(statement, "higher", server), engine)]


def _on_loss_of_gain(run: Run, benchmark: str) -> Claim:
    statement = f"{_deep_first_edits(run)[benchmark]} gains less than after one near the top"
    loss = _loss_of_gain(Recording(run, benchmark), Recording(run, TOP_FIRST))
    return direction_claim(statement, "higher", loss)


def _checks(run: Run) -> list[Claim]:
    """The study says that the gain can be minimal, not that it must be, and gives no figure."""
    found = [
        range_claim(
            f"{subject} saves at most {_MINIMAL_GAIN:.0%} of load time",
            math.nan,
            run.compare(benchmark, _SERIALIZE, LOAD),
            low=1 - _MINIMAL_GAIN,
        )
        for benchmark, subject in _deep_first_edits(run).items()
    ]
    if DEEP_EXPORT_FIRST in run.plans:
        found.append(_on_loss_of_gain(run, DEEP_EXPORT_FIRST))
    return [as_check(claim) for claim in found]


def _deep_first_edits(run: Run) -> dict[str, str]:
    return {
        name: f"after a deep first edit ({name.rpartition(': ')[2]}), {_SERIALIZE}"
        for name in (DEEP_FIRST, DEEP_EXPORT_FIRST)
        if name in run.plans
    }


def _loss_of_gain(deep_first: Recording, top_first: Recording) -> Comparison:
    """The ratio of load times after a deep first edit, over that ratio after one near the top.

    Each is taken within its own rounds, so the two may be from different runs.
    """
    deep, top = (
        quotients(*(each.run.values(each.benchmark, name, LOAD) for name in (_SERIALIZE, _AVOID)))
        for each in (deep_first, top_first)
    )
    return ratio_by_round(deep, top).of(TIME)


def _on_demand(run: Run, benchmark: str) -> str:
    published = published_ratio(benchmark, LOAD, _ON_DEMAND, _AVOID)
    measured = run.compare(benchmark, _ON_DEMAND, LOAD)
    return (
        "Without Core, our engine loads the hover benchmark in "
        f"{run.median_text(benchmark, _AVOID, LOAD)}. With Core and bytecode on demand it is "
        f"{speed(measured)}, where the study found it {format_change(published, TIME)}."
    )


def _price(run: Run, benchmark: str) -> str:
    core, interfaces = (
        run.median_text(benchmark, _SERIALIZE, metric)
        for metric in ("Core files", "interface files")
    )
    return f"The price is {core} of Core files, beside {interfaces} of interfaces."


def _on_first_edits(run: Run) -> str:
    ratios = [f"{run.compare(TOP_FIRST, _SERIALIZE, LOAD)} after a first edit near the top"]
    ratios += [
        f"{run.compare(name, _SERIALIZE, LOAD)} after a deep one ({name.rpartition(': ')[2]})"
        for name in _deep_first_edits(run)
    ]
    modules = counted(run.facts(SetFacts).small_project.modules, "module")
    return f"In our engine, with {modules}, a start with Core is {listed(ratios)}."
