"""The study's second set, and the ways in which a session can start."""

from labkit.haskell.edits import Edit
from labkit.haskell.heights import deep_module
from labkit.lsp import scripts
from labkit.lsp.sets import REQUESTS, SET_2
from labkit.lsp.settings import SIZES
from labkit.measure.plans import Experiment
from labkit.studies.recompilation.engine.strategies import BASELINE, STRATEGIES
from labkit.studies.recompilation.sets.planning import SetPlan
from labkit.studies.recompilation.sets.settings import RecompilationSettings

COLD_START = "cold start"
TOP_FIRST = "warm start, first edit near the top"
DEEP_FIRST = "warm start, deep first edit: white space"
DEEP_EXPORT_FIRST = "warm start, deep first edit: export"


def experiment(settings: RecompilationSettings) -> Experiment:
    plan = SetPlan(settings, (each for each in STRATEGIES.values() if each is not BASELINE))
    files = scripts.set_2_files(plan.main)
    repetitions = settings.repetitions or SIZES[settings.scale].set_2_repetitions
    for name, request in zip(SET_2, REQUESTS, strict=True):
        script = scripts.white_space_script(plan.main, files, request, repetitions)
        plan.add(name, plan.main, script, keeps_heap=True)

    small, deep = plan.small, deep_module(plan.small.graph)
    top_first = scripts.white_space_script(small, scripts.set_2_files(small), "getDefinition", 1)
    plan.add(COLD_START, small, top_first, is_cold=True)
    plan.add(TOP_FIRST, small, top_first)
    plan.add(DEEP_FIRST, small, scripts.white_space_script(small, [deep], "getDefinition", 1))
    if small.shape:
        plan.add(
            DEEP_EXPORT_FIRST, small, scripts.first_edit_script(small.shape, deep, Edit.EXPORT)
        )
    return plan.experiment(files, repetitions)
