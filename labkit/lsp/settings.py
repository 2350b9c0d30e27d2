"""The parameters of a generated project, and the sizes that each scale stands for."""

from dataclasses import dataclass

from labkit.haskell.generator import ProjectShape
from labkit.measure.parameters import option
from labkit.measure.settings import Scale, StudySettings
from labkit.measure.value_types import Maybe, Number, Whole


@dataclass(frozen=True)
class Sizes:
    """The study's two sets use `modules`; all other benchmarks use `small_modules`."""

    modules: int
    small_modules: int
    lines: int
    set_1_repetitions: int
    set_2_repetitions: int
    small_repetitions: int
    rounds: int


SIZES: dict[Scale, Sizes] = {
    "smoke": Sizes(8, 8, 50, 2, 2, 1, rounds=1),
    "quick": Sizes(60, 16, 100, 5, 10, 1, rounds=3),
    "paper": Sizes(2000, 200, 100, 20, 50, 1, rounds=3),
}


class GeneratedProjectSettings(StudySettings):
    modules: Maybe[Whole] = option(None, "of the generated project; by default by scale")
    lines: Maybe[Whole] = option(None, "per module; by default by scale")
    depth: Maybe[Whole] = option(
        None, "layers of modules; by default 20, or fewer in a small project"
    )
    fan_in: Whole = option(ProjectShape.fan_in, "imports per module")
    splice_share: Number = option(ProjectShape.splice_share, "of the modules have splices")
    helper_share: Number = option(
        ProjectShape.helper_share, "of the modules define what splices call"
    )
    reach: Number = option(
        ProjectShape.reach, "of the modules are reached by splices, through the helpers"
    )

    def shape(self, *, small: bool = False) -> ProjectShape:
        sizes = SIZES[self.scale]
        modules = sizes.modules if self.modules is None else self.modules
        if small:
            modules = min(modules, sizes.small_modules)
        # A small project with the full depth would be a single chain.
        depth = min(ProjectShape.depth, max(4, modules // 4)) if self.depth is None else self.depth
        return ProjectShape(
            modules=modules,
            lines=sizes.lines if self.lines is None else self.lines,
            depth=min(depth, modules) if small else depth,
            fan_in=self.fan_in,
            splice_share=self.splice_share,
            helper_share=self.helper_share,
            reach=self.reach,
            seed=self.seed,
        )
