"""`tune` as a search."""

import shlex
import sys
from functools import partial

from labkit.commands.tune.example import pandoc_command
from labkit.commands.tune.facts import TuneFacts
from labkit.commands.tune.identify import identify
from labkit.commands.tune.outcome import GHCRTS_WARNING
from labkit.commands.tune.search import MOST_CONFIRMING_ROUNDS, tune
from labkit.commands.tune.settings import TuneSettings
from labkit.commands.tune.target import METRICS, SERVER_METRICS, target_of
from labkit.measure.machine import this_machine
from labkit.measure.plans import Search

_EXAMPLE_SECTIONS = 40


def make_plan(settings: TuneSettings) -> Search:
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
