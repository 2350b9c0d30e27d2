"""The parameters of `read`."""

from labkit.measure.parameters import operand, option
from labkit.measure.settings import FolderSettings
from labkit.measure.value_types import Items, Maybe, Text


class InspectSettings(FolderSettings):
    files: Items[Text] = operand(
        [], "the logs and profiles; - is standard input", metavar="FILE", many=True
    )
    out: Maybe[Text] = option(None, "a folder for a report with charts", metavar="DIR")
