"""The parameters of `ide`."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from labkit.errors import InputError
from labkit.lsp.settings import GeneratedProjectSettings
from labkit.measure.parameters import Parameter, Spelling, operand, option
from labkit.measure.settings import TimeLimit
from labkit.measure.value_types import Items, Maybe, Selection, Text, Whole
from labkit.project.options import ghc_option, ghc_options_option

MOST_SERVERS = MOST_EDITS = 20

Kind = Literal["literal", "comment", "body", "export"]


class IdeSettings(GeneratedProjectSettings):
    project: Maybe[Text] = operand(
        None,
        "a Haskell project, which is only read; in a notebook, by default a generated one",
        metavar="DIR",
    )
    servers: Annotated[Items[Text], Field(max_length=MOST_SERVERS)] = option(
        [], "a language server's command; the first is the baseline", flag="--server", metavar="CMD"
    )
    labels: Items[Text] = option(
        [], "a name for each server, in their order", flag="--label", metavar="NAME"
    )
    commits: Items[Text] = option(
        [], "the commit that each server was built from, to record", flag="--commit", metavar="REV"
    )
    edits: Annotated[Items[Text], Field(max_length=MOST_EDITS)] = option(
        [], "files to open and edit; by default as in the study", flag="--edit", metavar="FILE"
    )
    kind: Kind = option("literal", "what each edit adds or changes; the study's is a literal")
    scripts: Selection[Literal["starts", "warm", "set1", "set2"]] = option(
        ["starts", "set1", "set2"],
        "which scripts of edits to play",
        flag="--script",
    )
    repetitions: Maybe[Annotated[Whole, Field(ge=2, le=1000)]] = option(
        None, "of the edits; at quick scale, 5 in set1 and 10 in set2", metavar="N"
    )
    ghc: Maybe[Text] = ghc_option()
    ghc_options: Maybe[Text] = ghc_options_option()
    plugins_off: Items[Text] = option(
        [], "a plugin of HLS to turn off in every server", flag="--plugin-off", metavar="ID"
    )
    patience_s: TimeLimit = option(
        900, "the longest wait for one answer, or for idle", flag="--patience", metavar="SECONDS"
    )
    quiet_s: Maybe[TimeLimit] = option(
        None,
        "how long no work must follow, to be idle; by default 0.2 for HLS, else 1",
        flag="--idle-after",
        metavar="SECONDS",
    )

    @classmethod
    def described(cls) -> dict[str, Parameter]:
        """A command always has a project, so only the notebook can shape a generated one."""
        hidden = {*GeneratedProjectSettings.__annotations__, "scale", "scheduler"}
        return {
            name: replace(each, spelling=Spelling("notebook only")) if name in hidden else each
            for name, each in super().described().items()
        }

    @classmethod
    def from_call(cls, given: Mapping[str, object]) -> Self:
        settings = cls.parse(given)
        if not settings.servers:
            raise InputError(
                "There is no server to measure, and labkit installs none. "
                "Give one, such as --server haskell-language-server-9.6.7."
            )
        return settings

    @property
    def own_folder(self) -> Path | None:
        return Path(self.project).expanduser() if self.project else None

    def identity(self) -> dict[str, Any]:
        """Programs are told apart by their hashes, so the manifest need not say where they were."""
        return super().identity() | {
            "servers": [without_folders(command) for command in self.servers],
            "ghc": self.ghc and Path(self.ghc).name,
        }


def without_folders(command: str) -> str:
    try:
        return shlex.join(map(_without_folder, shlex.split(command)))
    except ValueError:  # planning refuses it, with the reason
        return command


def _without_folder(word: str) -> str:
    flag, equals, value = word.rpartition("=")
    is_path = value.startswith(("/", "~/", "./", "../"))
    return flag + equals + os.path.basename(value.rstrip("/")) if is_path else word
