"""The notebooks' parameters, and the sizes that each scale stands for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.haskell.generator import ProjectShape
from labkit.measure.settings import Scale, StudySettings, TimeLimit
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S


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
    """What is None is left to the scale."""

    modules: int | None = None
    lines: int | None = None
    depth: int | None = None
    fan_in: int = ProjectShape.fan_in
    splice_share: float = ProjectShape.splice_share
    helper_share: float = ProjectShape.helper_share
    reach: float = ProjectShape.reach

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


class RecompilationSettings(GeneratedProjectSettings):
    """`project` replaces the generated project."""

    repetitions: Annotated[int, Field(ge=2, le=1000)] | None = None
    project: str | None = None
    ghc_flags: list[str] = Field(default=[])
    module_time_limit_s: TimeLimit = TIME_LIMIT_S

    @property
    def untouchable(self) -> Path | None:
        return Path(self.project).expanduser() if self.project else None
