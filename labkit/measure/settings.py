"""The parameters that notebooks and commands share."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from labkit.files import name_in_title
from labkit.masking.secrets import Secrets
from labkit.measure.parameters import Parameters, notebook_only, option
from labkit.measure.value_types import Maybe, Number, Text, Whole

MOST_ROUNDS = 100_000
SCALE_VARIABLE, DEFAULT_SCALE = "LABKIT_SCALE", "quick"

Scale = Literal["smoke", "quick", "paper"]
Rounds = Annotated[Whole, Field(ge=1, le=MOST_ROUNDS)]
TimeLimit = Annotated[Number, Field(ge=0.001, le=10_000_000)]


def time_limit(default_s: float | None, meaning: str = "the most seconds for each trial") -> Any:
    return option(default_s, meaning, flag="--time-limit", metavar="SECONDS")


class FolderSettings(Parameters):
    """What every notebook that fills a run folder takes."""

    out: Maybe[Text] = option(
        None, "the run folder to fill or resume; by default a new one under runs/", metavar="DIR"
    )
    redraw: Maybe[Text] = notebook_only(
        None, "a run folder to draw again, measuring and installing nothing"
    )

    @property
    def own_folder(self) -> Path | None:
        """A folder of the user's, in which no run folder is made unless `out` asks for it."""
        return None

    @property
    def subject(self) -> str:
        """The user's project or program, for the report's title."""
        return name_in_title(self.own_folder) if self.own_folder else ""

    def identity(self) -> dict[str, Any]:
        """The parameters that say what is measured, as opposed to where it is kept."""
        return self.model_dump(mode="json", exclude={"out", "redraw", "scheduler"})


def secrets_of(settings: Parameters) -> Secrets:
    """With the masks that they have in the run folder."""
    identity = settings.identity() if isinstance(settings, FolderSettings) else {}
    return Secrets(identity, settings.model_dump(mode="json", fallback=str))


class Settings(FolderSettings):
    """What every notebook that measures takes."""

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = option(
        1, "the seed of the order within rounds, and of any generated data", metavar="N"
    )
    time_limit_s: Maybe[TimeLimit] = time_limit(None)


class ClusterSettings(Settings):
    """For an experiment whose rounds can be measured on other machines."""

    scheduler: Maybe[Text] = option(
        None, "a Dask scheduler, to measure on its cluster and not here", metavar="ADDRESS"
    )


class StudySettings(ClusterSettings):
    """What every published study takes."""

    scale: Scale = Field(
        default_factory=lambda: os.environ.get(SCALE_VARIABLE, DEFAULT_SCALE),
        validate_default=True,
        description="smoke, quick or paper",
    )
    rounds: Maybe[Rounds] = option(None, "how often each variant is measured; by default by scale")
