"""The notebooks' parameters."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.lsp.settings import GeneratedProjectSettings
from labkit.measure.parameters import option
from labkit.measure.settings import TimeLimit
from labkit.measure.value_types import Items, Maybe, Text, Whole
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S


class RecompilationSettings(GeneratedProjectSettings):
    """`project` replaces the generated project."""

    project: Maybe[Text] = option(None, "your own source folder, in place of a generated project")
    ghc_flags: Items[Text] = option([], "for your own project, such as its default extensions")
    repetitions: Maybe[Annotated[Whole, Field(ge=2, le=1000)]] = option(
        None, "of the edits in the study's set; by default by scale"
    )
    module_time_limit_s: TimeLimit = option(TIME_LIMIT_S, "for GHC to finish one module")

    @property
    def own_folder(self) -> Path | None:
        return Path(self.project).expanduser() if self.project else None
