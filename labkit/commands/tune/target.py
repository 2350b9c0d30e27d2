"""The user's command: one run of it, under flags that are shown to be in force."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from labkit.commands.tune.received_flags import ReceivedFlags, read_received_flags
from labkit.commands.tune.settings import SERVER_GOALS, TuneSettings
from labkit.commands.tune.wrappers import build_tool_in, stopped_by
from labkit.errors import InputError
from labkit.files import hide_home, start_of
from labkit.formats.rts_summary import read_summary, work_balance_pct
from labkit.haskell.rts_flags import knob_of
from labkit.measure.experiment import ANY_OUTPUT, Harness, Observation
from labkit.measure.metrics import PROCESS_METRICS, Metric, Unit, process_values
from labkit.measure.process import TrialError, Usage, both_ends_of
from labkit.measure.records import WARM_UP
from labkit.measure.screening import indented
from labkit.running.command_lines import (
    digest_of,
    files_named,
    input_file,
    split_command,
    with_flags,
)
from labkit.running.pauses import LONGEST_PAUSE, LULL, P99_PAUSE, eventlog_flags, pauses_during
from labkit.running.servers import Serving, serving_of
from labkit.scratch import Scratch
from labkit.toolchains.ghc import without_ghcrts
from labkit.units import format_bytes

_FROM_SUMMARY: dict[str, tuple[str, Unit]] = {
    LONGEST_PAUSE: ("max_pause_s", "s"),
    "minor GC elapsed": ("minor_elapsed_s", "s"),
    "major GC elapsed": ("major_elapsed_s", "s"),
    "minor collections": ("minor_collections", "count"),
    "major collections": ("major_collections", "count"),
    "allocated": ("allocated_bytes", "bytes"),
    "copied": ("copied_bytes", "bytes"),
    "max residency": ("max_residency_bytes", "bytes"),
    "capabilities": ("capabilities", "count"),
    "work balance": ("work_balance_pct", "%"),
}
METRICS = PROCESS_METRICS | {name: Metric(unit) for name, (_, unit) in _FROM_SUMMARY.items()}
SERVER_METRICS = METRICS | {P99_PAUSE: Metric("s"), LULL: Metric("s")}

EARLIER_FLAGS = "flags"

_LESS_WORK = 3
_RUNTIMES_USAGE = "[+RTS <rtsopts>"


@dataclass(frozen=True)
class Target:
    """One that `is_direct` is the program itself, with nothing between to change its flags."""

    words: list[str]
    settings: TuneSettings
    reset: list[str]
    stdin: Path | None
    serving: Serving | None = None
    is_direct: bool = False
    logs_pauses: bool = False
    _first_allocation: list[float] = field(default_factory=list)

    @property
    def watched(self) -> dict[str, Path]:
        files = files_named(self.words) | ({"standard input": self.stdin} if self.stdin else {})
        files |= self.serving.watched if self.serving else {}
        outputs = [Path(name).expanduser().absolute() for name in self.settings.outputs]
        return {name: path for name, path in files.items() if path not in outputs}

    def start(
        self,
        harness: Harness,
        arguments: Sequence[str],
        ghcrts: Sequence[str],
        *,
        stdout: Path,
        stderr: Path | None = None,
    ) -> Usage:
        """One run with no load, and with RTS flags among its `arguments` or in `ghcrts`."""
        argv, environment = self._prepare(harness, arguments, ghcrts)
        return harness.run(
            argv,
            stdin=self.stdin,
            stdout=stdout,
            stderr=stderr,
            env=environment,
            accepted=self.settings.exit_status,
        )

    def _prepare(
        self, harness: Harness, arguments: Sequence[str], ghcrts: Sequence[str]
    ) -> tuple[list[str], dict[str, str]]:
        """The user's own GHCRTS is left out: the default is what the program has built in."""
        environment = without_ghcrts()
        if self.reset:
            try:
                replace(harness, time_limit_s=self.settings.budget_s).run(
                    self.reset, env=environment
                )
            except TrialError as error:
                raise InputError(
                    f"The reset `{shlex.join(self.reset)}` failed with {error}. It has to succeed "
                    f"every time, the first too.{indented(error.stderr)}"
                ) from None
        if ghcrts:
            environment["GHCRTS"] = " ".join(ghcrts)
        return with_flags(self.words, arguments), environment

    def _run(
        self, harness: Harness, flags: list[str], stdout: Path, log: Path
    ) -> tuple[Usage, dict[str, float]]:
        """With a server's pauses."""
        places = ([], flags) if self.settings.ghcrts else (flags, [])
        if self.serving is None:
            stderr = stdout.with_name("stderr")
            usage = self.start(harness, *places, stdout=stdout, stderr=stderr)
            # It then exits at once with status 1, which may be the program's usual one.
            if usage.exit_status and _RUNTIMES_USAGE in start_of(stderr):
                raise TrialError("the runtime refused its flags", both_ends_of(stderr))
            return usage, {}
        argv, environment = self._prepare(harness, *places)
        served = self.serving.run(
            harness,
            argv,
            stdin=self.stdin,
            stdout=stdout,
            env=environment,
            accepted=self.settings.exit_status,
        )
        pauses = pauses_during(log, served.period)
        if self.settings.minds_pauses and pauses.get(LONGEST_PAUSE) == 0:
            raise TrialError("no collection fell within the load, which needs to be longer")
        return served.usage, pauses

    def measure(
        self, flags: Sequence[str], limit_s: float, with_statistics: bool, harness: Harness
    ) -> Observation:
        harness = replace(harness, time_limit_s=harness.time_limit_s or limit_s)
        # Not in the run folder, whose path may hold a space, at which GHCRTS is split.
        with Scratch() as scratch:
            stdout, statistics = scratch / "stdout", scratch / "rts.txt"
            statistics.touch()
            ours = [*flags, f"-s{statistics}"] if with_statistics else list(flags)
            log = scratch / "eventlog"
            if with_statistics and self.logs_pauses:
                ours += eventlog_flags(log)
            usage, pauses = self._run(harness, ours, stdout, log)
            answer = ANY_OUTPUT if self.settings.any_output else self._answer(stdout)
            text = start_of(statistics)
        series = {}
        if with_statistics and not flags:
            earlier = self._require_last_word(read_received_flags(text, ours))
            series = {EARLIER_FLAGS: pd.DataFrame({"flag": earlier})} if earlier else {}
        text = text.replace(f"{scratch}/", "")
        if text:
            (harness.raw / statistics.name).write_text(hide_home(text), "utf-8")
        summary = read_summary(text)
        if self.serving:
            summary.pop("max_pause_s", None)  # it may be from starting or exiting
        if (balance := work_balance_pct(summary)) is not None:
            summary["work_balance_pct"] = balance
        counted = {name: summary[key] for name, (key, _) in _FROM_SUMMARY.items() if key in summary}
        if not flags and not self.reset and "allocated" in counted:
            self._require_same_work(counted["allocated"], harness.round)
        values = counted | process_values(usage) | pauses
        return Observation(values, answer, series, usage.exit_status)

    def _require_last_word(self, received: ReceivedFlags | None) -> list[str]:
        """Refuse unless labkit's flags are the ones in force. Gives those that they override."""
        if received is None:
            if self.is_direct:
                return []
            raise InputError(
                "The runtime did not list its flags, so nothing shows that labkit's are in force. "
                "Take any -s, -S or -t out of the command's own flags, or name the program itself."
            )
        if tool := build_tool_in(received.name, self.words):
            raise stopped_by(tool)
        if later := [flag for flag in received.later if knob_of(flag)]:
            raise InputError(
                f"The command gives {received.name} {' '.join(later)} after labkit's flags, and "
                "the last one wins. Take that out, or name the program itself with its arguments."
            )
        return received.earlier

    def _answer(self, stdout: Path) -> str:
        files = [Path(name).expanduser() for name in self.settings.outputs]
        if absent := [path for path in files if not path.is_file()]:
            raise TrialError(f"wrote no {absent[0]}")
        return "; ".join(map(digest_of, [stdout, *files]))

    def _require_same_work(self, allocated: float, round_: int) -> None:
        if round_ == WARM_UP:
            self._first_allocation[:] = [allocated]
        elif self._first_allocation and self._first_allocation[0] > _LESS_WORK * allocated:
            raise InputError(
                f"The command allocated {format_bytes(self._first_allocation[0])} the first time "
                f"and {format_bytes(allocated)} the next, so it keeps its work. Give --reset with "
                "a command that undoes that, or `--reset true` to tune the later runs."
            )


def target_of(command: str, settings: TuneSettings) -> Target:
    stdin = input_file(settings.stdin) if settings.stdin else None
    reset = split_command(settings.reset) if settings.reset else []
    words = split_command(command)
    serving = serving_of(settings, [words])
    if serving is None and settings.goal in SERVER_GOALS:
        raise InputError(f"The goal {settings.goal} is for a server. Give --load, or another goal.")
    return Target(words, settings, reset, stdin, serving)
