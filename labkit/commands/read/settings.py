"""The parameters of `read`."""

import os

from labkit.measure.parameters import operand, option
from labkit.measure.settings import FolderSettings
from labkit.measure.value_types import Items, Maybe, Text

_MOST_NAMED = 3


class InspectSettings(FolderSettings):
    files: Items[Text] = operand(
        [], "the logs and profiles; - is standard input", metavar="FILE", many=True
    )
    out: Maybe[Text] = option(None, "a folder for a report with charts", metavar="DIR")

    @property
    def subject(self) -> str:
        names = [os.path.basename(each) for each in self.files if each != "-"]
        return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} files"
