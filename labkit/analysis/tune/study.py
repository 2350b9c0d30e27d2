"""`tune` as a study."""

import shlex
import sys
from functools import partial

from labkit.analysis.tune.example import pandoc_command
from labkit.analysis.tune.identify import identify
from labkit.analysis.tune.outcome import GHCRTS_WARNING
from labkit.analysis.tune.program import TuneFacts
from labkit.analysis.tune.result import conclude
from labkit.analysis.tune.search import MOST_CONFIRMING_ROUNDS, tune
from labkit.analysis.tune.settings import TuneSettings
from labkit.analysis.tune.target import METRICS, SERVER_METRICS, target_of
from labkit.measure.machine import this_machine
from labkit.measure.plans import Search
from labkit.measure.study import Study

_EXAMPLE_SECTIONS = 40


def search(settings: TuneSettings) -> Search:
    command = settings.command or shlex.join(pandoc_command(_EXAMPLE_SECTIONS))
    target = target_of(command, settings)
    if settings.ghcrts:
        print(GHCRTS_WARNING, file=sys.stderr)
    target, program = identify(target)
    return Search(
        choose=partial(tune, target, program, this_machine()),
        metrics=SERVER_METRICS if target.serving else METRICS,
        rounds=MOST_CONFIRMING_ROUNDS,
        toolchains={"runtime": f"GHC {program.version} {program.way}"},
        inputs={"the program's built-in flags": " ".join(program.built_in or [])},
        watched=target.watched,
        facts=TuneFacts(program=program, words=target.words),
    )


STUDY = Study("tune", TuneSettings, search, conclude)
