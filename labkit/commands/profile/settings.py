"""The parameters of `profile`."""

from pathlib import Path
from typing import Literal

from labkit.files import name_in_title
from labkit.measure.parameters import operand, option, rest
from labkit.measure.settings import Settings, TimeLimit
from labkit.measure.value_types import Items, Maybe, Text
from labkit.project.options import build_option, ghc_option, ghc_options_option

HEAP, TIME = "heap", "time"


class ProfileSettings(Settings):
    target: Maybe[Text] = operand(
        None, "a .hs file, the folder of a project, or a built program", metavar="TARGET"
    )
    arguments: Items[Text] = rest("the program's own arguments", metavar="ARG")
    exe: Maybe[Text] = option(None, "which of a project's executables to run", metavar="NAME")
    only: Maybe[Literal["heap", "time"]] = option(None, "take just one of the two profiles")
    fix: bool = option(False, "try small edits against a leak, and print a patch that works")
    by_line: bool = option(False, "list time by source line, and not by function")
    cost_centres: bool = option(False, "take time from a profiling build, for exact call counts")
    ghc: Maybe[Text] = ghc_option()
    ghc_options: Maybe[Text] = ghc_options_option()
    build: Maybe[Text] = build_option()
    stdin: Maybe[Text] = option(None, "a file to give every run as standard input", metavar="FILE")
    against: Maybe[Text] = option(
        None, "the run folder of an earlier profile, to show what grew and shrank", metavar="DIR"
    )
    stop_after_s: TimeLimit = option(
        120, "the seconds after which each run is stopped", flag="--stop-after", metavar="SECONDS"
    )

    @property
    def own_folder(self) -> Path | None:
        path = Path(self.target or "").expanduser()
        return path if self.target and path.is_dir() else None

    @property
    def subject(self) -> str:
        return name_in_title(self.target) if self.target else ""
