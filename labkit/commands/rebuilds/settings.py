"""The parameters of `rebuilds`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from labkit.measure.parameters import operand, option
from labkit.measure.settings import Settings, TimeLimit, time_limit
from labkit.measure.value_types import Items, Maybe, Text, Whole
from labkit.project.options import build_option, ghc_option, ghc_options_option

MOST_EDITS = 100
THINGS_TO_TRY = (
    *("plugin", "linker", "dynamic", "one-way", "jobs", "rts", "determinism"),
    *("O0", "omit-pragmas", "ghc", "core"),
)


class RebuildsSettings(Settings):
    project: Maybe[Text] = operand(
        None, "a Cabal or Stack project, or a folder of sources, which is only read", metavar="DIR"
    )
    edits: Annotated[Items[Text], Field(max_length=MOST_EDITS)] = option(
        [],
        "modules, or files that splices read; by default a deep, a middle and a top one",
        flag="--edit",
        metavar="FILE",
    )
    kind: Literal["comment", "body", "export"] = option("comment", "what those edits add or change")
    patch: Maybe[Text] = option(None, "a unified diff to apply as an edit", metavar="FILE")
    ghc: Maybe[Text] = ghc_option()
    ghc_options: Maybe[Text] = ghc_options_option()
    build: Maybe[Text] = build_option()
    advice: bool = option(True, "measure what helps, building the project anew for each thing")
    tries: Items[Text] = option(
        [],
        "what to try, such as plugin, linker, one-way or jobs; by default all",
        flag="--try",
        metavar="NAME",
    )
    rounds: Maybe[Annotated[Whole, Field(ge=1, le=100)]] = option(
        None, "how often each edit is measured; by default 3, or 1 for a slow build", metavar="N"
    )
    commits: Maybe[Text] = option(
        None, "a range of the git history to replay in place of edits", metavar="A..B"
    )
    time_limit_s: Maybe[TimeLimit] = time_limit(None, "the most seconds for each build")

    @classmethod
    def from_call(cls, given: Mapping[str, object]) -> Self:
        return cls.parse({**given, "project": given["project"] or "."})

    @property
    def own_folder(self) -> Path | None:
        return Path(self.project).expanduser() if self.project else None
