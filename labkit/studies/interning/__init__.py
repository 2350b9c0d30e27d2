"""Would sharing small one-word constructors in GHC's collector be worth having?"""

from labkit.measure.study import Study
from labkit.studies.interning.break_even import break_even_table, range_table
from labkit.studies.interning.census import census_tables
from labkit.studies.interning.cost import cost_table
from labkit.studies.interning.experiment import experiment
from labkit.studies.interning.figures import (
    answer_chart,
    constructor_charts,
    heap_graphs,
    range_chart,
    share_charts,
    variants_chart,
)
from labkit.studies.interning.public_programs import public_programs_table
from labkit.studies.interning.result import conclude
from labkit.studies.interning.settings import InterningSettings
from labkit.studies.interning.tables import (
    live_tables,
    premise_table,
    profile_table,
    reach_table,
    side_effects_table,
)
from labkit.studies.interning.wrapper import copy_wrapper
from labkit.toolchains.ghc import ghc_pins

STUDY = Study(
    "interning",
    InterningSettings,
    experiment,
    conclude,
    pins=lambda settings: ghc_pins([*settings.named_compilers, *settings.profiling_compilers]),
)

__all__ = [
    "STUDY",
    "answer_chart",
    "break_even_table",
    "census_tables",
    "constructor_charts",
    "copy_wrapper",
    "cost_table",
    "heap_graphs",
    "live_tables",
    "premise_table",
    "profile_table",
    "public_programs_table",
    "range_chart",
    "range_table",
    "reach_table",
    "share_charts",
    "side_effects_table",
    "variants_chart",
]
