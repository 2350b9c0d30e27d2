"""Do three changes to the Elm compiler's output make it faster?"""

from labkit.measure.study import Study
from labkit.studies.elm.bundles import rewrite
from labkit.studies.elm.claims import answer, claims
from labkit.studies.elm.exhibits import (
    code_table,
    disagreements,
    published_tables,
    rewrites_table,
    speed_charts,
)
from labkit.studies.elm.experiment import ElmSettings, experiment, pins

STUDY = Study("elm", ElmSettings, experiment, claims, answer, pins=pins)

__all__ = [
    "STUDY",
    "code_table",
    "disagreements",
    "published_tables",
    "rewrite",
    "rewrites_table",
    "speed_charts",
]
