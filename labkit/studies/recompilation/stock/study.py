"""What the notebook runs."""

from labkit.measure.study import Study
from labkit.studies.recompilation.settings import GeneratedProjectSettings
from labkit.studies.recompilation.stock.claims import answer, claims
from labkit.studies.recompilation.stock.experiment import VERSIONS, experiment
from labkit.toolchains.ghc import ghc_pins

STUDY = Study(
    "stock_ghc",
    GeneratedProjectSettings,
    experiment,
    claims,
    answer,
    pins=lambda _: ghc_pins(VERSIONS),
)
