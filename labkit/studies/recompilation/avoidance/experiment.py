"""The study's first set, other kinds of edit, and a sweep of the project's shape."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from labkit.errors import InputError
from labkit.haskell.generator import ProjectShape
from labkit.lsp import scripts
from labkit.lsp.sets import set_1_name
from labkit.lsp.settings import SIZES
from labkit.measure.plans import Experiment
from labkit.measure.settings import Scale
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.engine.subject import generated_subject
from labkit.studies.recompilation.sets.planning import SetPlan
from labkit.studies.recompilation.sets.settings import RecompilationSettings

SWEPT_VALUES = {"splice_share": (0.1, 0.6), "reach": (0.02, 0.4)}
SWEEP_CENTRE = "sweep: the chosen shape"


def experiment(settings: RecompilationSettings) -> Experiment:
    sizes, plan = SIZES[settings.scale], SetPlan(settings, STRATEGIES.values())
    files, repetitions = (
        scripts.set_1_files(plan.main),
        settings.repetitions or sizes.set_1_repetitions,
    )
    script = scripts.white_space_script(plan.main, files, "getDefinition", repetitions)
    plan.add(set_1_name(len(files), repetitions), plan.main, script, keeps_heap=True)
    if plan.small.shape is None:  # the other benchmarks need to know what is in each module
        return plan.experiment(files, repetitions)

    is_smoke = settings.scale == "smoke"
    for edit in scripts.MAIN_EDITS[:2] if is_smoke else scripts.MAIN_EDITS:
        script = scripts.edit_script(plan.small.shape, edit, sizes.small_repetitions)
        plan.add(f"edit: {edit}", plan.small, script, {"edit": str(edit)})
    for name, shape in list(_sweep(plan.small.shape, settings.scale))[: 2 if is_smoke else None]:
        subject = generated_subject(plan.small.program, shape)
        script = scripts.white_space_script(
            subject, scripts.set_1_files(subject), "getDefinition", 1 + sizes.small_repetitions
        )
        plan.add(name, subject, script, {key: getattr(shape, key) for key in SWEPT_VALUES})
    return plan.experiment(files, repetitions, draws_graph=True)


def _sweep(centre: ProjectShape, scale: Scale) -> Iterator[tuple[str, ProjectShape]]:
    yield SWEEP_CENTRE, centre
    for parameter, both in SWEPT_VALUES.items():
        # In a project of a few modules, the lower share is one module or two.
        values = both if scale == "paper" else both[1:]
        for value in (value for value in values if value != getattr(centre, parameter)):
            change: dict[str, Any] = {parameter: value}
            try:
                yield f"sweep: {parameter} {value}", replace(centre, **change)
            except InputError:
                continue  # the other shares leave no room for this one
