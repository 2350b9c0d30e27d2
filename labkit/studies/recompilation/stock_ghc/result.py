"""What the study says of GHC itself, and the answer in a few sentences."""

import math

from labkit.files import folder_sha256
from labkit.haskell.edits import Edit
from labkit.haskell.splice_plugin.library import SOURCES
from labkit.haskell.start_up import WITH_CORE, WITHOUT_CORE
from labkit.measure.claims import Claim, as_check, direction_claim, not_testable, range_claim
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.stats import paired_ratio
from labkit.measure.wording import speed
from labkit.studies.recompilation.stock_ghc.building import ELAPSED, REBUILDS
from labkit.studies.recompilation.stock_ghc.cross_check import PAIRS, checks, rebuilt
from labkit.studies.recompilation.stock_ghc.experiment import (
    HEIGHTS,
    NEW,
    OBJECTS,
    OLD,
    SPLICE_CODE,
    START_UP,
    UNUSED_BODY,
    WITH_PLUGIN,
    StockFacts,
    height_benchmark,
)
from labkit.units import counted

_DEEP = height_benchmark(HEIGHTS[0])
_UNUSED = f"edit: {UNUSED_BODY}"
_UNREACHED = f"edit: {Edit.UNREACHED_BODY}"
_REACHED = f"edit: {Edit.BODY}"


def conclude(run: Run) -> Result:
    modules = counted(run.facts(StockFacts).project.shape.modules, "module")
    deep, start = run.compare(_DEEP, NEW, REBUILDS), run.compare(START_UP, WITH_CORE, ELAPSED)
    best = "Every module of this project is used by a splice."
    if _UNUSED in run.plans:
        best = f"After an edit that no splice uses, it rebuilds {_rebuilds(run, _UNUSED)}."
    edit = "after adding white space to a module that many depend on"
    first = f"No: {edit}, {NEW} rebuilds no fewer modules than {OLD}."
    if not deep.rounds:
        first = "Cannot tell: the builds after a deep edit failed."
    elif deep.ratio < 1:
        first = f"Partly: {edit}, {NEW} rebuilds {deep.estimate} modules than {OLD}."
    return Result(
        answer=[
            first,
            f"That is still {_rebuilds(run, _DEEP)}, in a generated project of {modules}. {best}",
            f"With Core kept on disk, a fresh start of {NEW} is {speed(start)}, on a project that "
            "was built before.",
        ],
        details=[*_times(run), *_on_the_plugin(run), _on_the_worker(run)],
        claims=[*_claims(run), *_object_code_claims(run), _sooner(run), *_plugin_checks(run)],
    )


def _rebuilds(run: Run, benchmark: str) -> str:
    old, new = (run.median_text(benchmark, ghc, REBUILDS) for ghc in (OLD, NEW))
    return f"{new} {'module' if new == '1' else 'modules'} in place of {old}"


def _claims(run: Run) -> list[Claim]:
    spares = f"{NEW} rebuilds fewer modules after an edit to one that no splice uses"
    start = run.compare(START_UP, WITH_CORE, ELAPSED)
    return [
        _old_rule(run),
        direction_claim(spares, "lower", run.compare(_UNUSED, NEW, REBUILDS))
        if _UNUSED in run.plans
        else not_testable(spares, "splices use every module of this project"),
        direction_claim(f"Serialized Core shortens a fresh start of {NEW}", "lower", start),
    ]


def _object_code_claims(run: Run) -> list[Claim]:
    slower = "Making and linking object code for splices takes longer than making bytecode"
    return [
        direction_claim(slower, "higher", run.compare(SPLICE_CODE, OBJECTS, ELAPSED))
        if SPLICE_CODE in run.plans
        else not_testable(slower, "this run is older than that benchmark; run the notebook again"),
        not_testable(
            "With object code for splices, memory grows with each edit",
            "that takes a long session that loads object code; labkit's engine has only bytecode",
        ),
    ]


def _sooner(run: Run) -> Claim:
    statement = f"{NEW} is done sooner than {OLD} after a deep edit"
    return as_check(direction_claim(statement, "lower", run.compare(_DEEP, NEW, ELAPSED)))


def _has_plugin(run: Run) -> bool:
    return _UNREACHED in run.plans and WITH_PLUGIN in run.plans[_UNREACHED].variants


def _on_the_plugin(run: Run) -> list[str]:
    if not _has_plugin(run):
        return []
    unreached, reached = (
        f"{run.median_text(name, WITH_PLUGIN, REBUILDS)} in place of "
        f"{run.median_text(name, NEW, REBUILDS)}"
        for name in (_UNREACHED, _REACHED)
    )
    plugin = "labkit's splice plugin"
    if run.manifest.inputs.get("the splice plugin") != folder_sha256(SOURCES):
        plugin = f"an earlier version of {plugin}, which may have spared more than today's"
    return [
        f"With {plugin}, the modules that {NEW} rebuilds are {unreached} after an "
        f"edit to a body that no splice reaches, and {reached} where splices do reach it."
    ]


def _plugin_checks(run: Run) -> list[Claim]:
    if not _has_plugin(run):
        return []
    statement = "labkit's plugin spares rebuilds after an edit to a body that no splice reaches"
    measured = run.compare(_UNREACHED, WITH_PLUGIN, REBUILDS, NEW)
    return [as_check(direction_claim(statement, "lower", measured))]


def _old_rule(run: Run) -> Claim:
    statement = f"{OLD} rebuilds every module with splices above an edit"
    facts, found = run.facts(StockFacts), rebuilt(run, _DEEP, OLD)
    if found is None or not facts.splicing_above_deep:
        return not_testable(
            statement, "no module with splices lies above a measured edit", kind="bound"
        )
    edited = run.plans[_DEEP].factors["module"]
    count = len((found.keys() - {edited}) & set(facts.project.splicing))
    share = paired_ratio([count], [facts.splicing_above_deep], exact=True)
    return range_claim(statement, math.nan, share, low=1, high=1)


def _times(run: Run) -> list[str]:
    cases = {
        _DEEP: ("After the deep edit", OLD, NEW),
        _UNUSED: ("After the edit that no splice uses", OLD, NEW),
        START_UP: ("With serialized Core", WITHOUT_CORE, WITH_CORE),
    }
    return [
        f"{opening}, the time goes from {run.median_text(name, before, ELAPSED)} to "
        f"{run.median_text(name, after, ELAPSED)}, which is {run.compare(name, after, ELAPSED)}."
        for name, (opening, before, after) in cases.items()
        if name in run.plans
    ]


def _on_the_worker(run: Run) -> str:
    found = checks(run)
    sentences = [
        "labkit's own engine rebuilds the same modules with splices as the stock compilers in "
        f"{sum(check.agrees for check in found)} of {counted(len(found), 'comparison')}."
    ]
    for check in (check for check in found if not check.agrees):
        ours, stock = map(len, check.with_splices)
        sentences.append(
            f"For “{check.edit}”, {check.strategy} rebuilds {ours} of them and "
            f"{PAIRS[check.strategy]} {stock}."
        )
    return " ".join(sentences)
