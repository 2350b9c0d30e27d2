"""The lines that put the chosen flags into force. None is one that the command would override."""

import shlex
from dataclasses import dataclass, field

from labkit.commands.tune.facts import TuneFacts
from labkit.commands.tune.settings import TuneSettings
from labkit.commands.tune.target import EARLIER_FLAGS
from labkit.haskell.rts_flags import Flags, by_knob, knob_of
from labkit.measure.run import Run
from labkit.running.command_lines import with_flags


@dataclass(frozen=True)
class Paste:
    """`lines` are by where each belongs."""

    lines: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def what_to_paste(run: Run, flags: Flags) -> Paste:
    facts, settings = run.facts(TuneFacts), run.settings(TuneSettings)
    program, given = facts.program, _given_flags(run)
    lines, notes = {}, []

    def over(earlier: list[str]) -> str:
        kept = [flag for flag in earlier if knob_of(flag) not in by_knob(flags)]
        return " ".join([*kept, *flags])

    if not settings.ghcrts:  # or else nothing shows that its command line reaches the runtime
        lines["command line"] = " ".join(map(_quoted, with_flags(facts.words, flags)))
        if settings.stdin:
            lines["command line"] += f" < {_quoted(settings.stdin)}"
    clashing = " ".join(flag for flag in given if knob_of(flag) in by_knob(flags))
    if clashing and not settings.ghcrts:
        notes.append(
            f"The command's own {clashing} would override these flags in GHCRTS or -with-rtsopts. "
            "Take that out of the command if you put them there."
        )
        return Paste(lines, notes)
    if program.reads_ghcrts:
        lines["environment"] = f"export GHCRTS={shlex.quote(over(given))}"
        notes.append("Every Haskell program started from that shell inherits GHCRTS.")
    if clashing:
        return Paste(lines, notes)
    lines["Cabal"] = cabal_line(over(program.built_in or []))
    if program.built_in is None:
        notes.append("Only the last -with-rtsopts counts. Add any flags that yours has to it.")
    else:
        notes.append("Only the last -with-rtsopts counts, so it repeats the flags built in now.")
    return Paste(lines, notes)


def cabal_line(flags: str) -> str:
    """Cabal splits the field at spaces, except within quotes that hold a whole option."""
    escaped = flags.replace("\\", "\\\\").replace('"', '\\"')
    return f'ghc-options: -rtsopts "-with-rtsopts={escaped}"'


def _given_flags(run: Run) -> list[str]:
    """As the runtime listed them, which shows those inside a script too."""
    program, listed = run.facts(TuneFacts).program, run.series(EARLIER_FLAGS)
    if listed.empty:
        return program.given
    first_trial = listed.groupby(["benchmark", "round"], sort=False).ngroup() == 0
    return list(listed["flag"][first_trial])[len(program.built_in or []) :]


def _quoted(word: str) -> str:
    """A leading ~ has to stay outside the quotes for the shell to expand it."""
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
