"""Race settings in small batches, then confirm the winner against the default in fresh rounds."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from labkit.commands.tune.candidates import candidates, parallelism_check
from labkit.commands.tune.facts import Program
from labkit.commands.tune.guesses import Guesses, Position, stages
from labkit.commands.tune.idle_flags import does_nothing
from labkit.commands.tune.outcome import CONFIRMATION, EFFECTS
from labkit.commands.tune.ranking import DEFAULT, Ranking, flags_of, name_of, ranking
from labkit.commands.tune.settings import FEWEST_RUNS, GOAL_METRICS
from labkit.commands.tune.target import Target
from labkit.errors import InputError, MeasurementError
from labkit.haskell.rts_flags import Flags
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.machine import Machine
from labkit.measure.plans import Batches
from labkit.measure.screening import indented
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.running.pauses import LONGEST_PAUSE, LULL
from labkit.units import format_quantity

MOST_CONFIRMING_ROUNDS = 30

_FEWEST_CONFIRMING_ROUNDS = 8
_FEWEST_FORECAST_RUNS = 12
_ERRORS_TO_SEE = 2.8  # a gain of this many standard errors is confirmed four times in five
_EFFECT_ROUNDS = 4
_CONFIRMING_SHARE = 0.35  # of the time budget
_CHALLENGERS = 3
# A run away takes this many times as long as the default. Other goals may cost more time.
_RUNAWAY = {"wall": 2.5, "cpu": 4, "pause": 5, "p99": 5, "memory": 5, "throughput": 2.5}
_SPARE_S = 1
_COULD_LEAD = "these could still beat the leader"


def tune(target: Target, program: Program, machine: Machine, runner: Batches) -> None:
    search = _Search(target, program, machine, runner)
    if search.can_forecast:
        search.follow_forecast()
    else:
        search.explore()
        search.refine()
    search.confirm()


class _Search:
    def __init__(self, target: Target, program: Program, machine: Machine, runner: Batches) -> None:
        self._target, self._program, self._machine = target, program, machine
        self._settings = settings = target.settings
        self._runner = runner
        self._metric = GOAL_METRICS[settings.goal]
        self._batches: list[str] = []
        self._tried: set[Flags] = {()}
        self._broken: set[str] = set()
        self._ranked: Ranking | None = None
        self._extra_leader_runs = 0
        self._most_search_runs = settings.runs
        self._most_runs = math.inf
        self._limit_s = settings.budget_s / FEWEST_RUNS
        self._measure(self._batch(DEFAULT, "the program as it is", [()], rounds=2, is_guess=False))
        self._require_working_default()
        trials = self._run.trials(DEFAULT)
        self._default_s = max(trial.took_s for trial in trials)
        elapsed_s = self._run.median(DEFAULT, DEFAULT, "total elapsed")
        self._limit_s = round(_RUNAWAY[settings.goal] * elapsed_s + _SPARE_S, 1)

    @property
    def can_forecast(self) -> bool:
        ranked = self._ranking()
        return ranked.forecast is not None and bool(ranked.table["fits"][DEFAULT])

    def follow_forecast(self) -> None:
        """Run only what could win. That takes so few runs that most are left for confirming."""
        self._most_runs = runs = self._settings.runs
        self._most_search_runs = min(runs, max(runs // 3, _FEWEST_FORECAST_RUNS))
        if test := parallelism_check(self._position()):
            self._try("capabilities", "whether the program itself can use several cores", [test])
        while (left := self._runs_left()) > 0:
            ranked, now = self._ranking(), self._position()
            if ranked.forecast is None:
                return
            field = [
                flags
                for flags in candidates(now, ranked.forecast)
                if flags not in self._tried and all(map(self._is_usable, flags))
            ]
            field += [flags_of(name) for name in ranked.names[1:] if ranked.table["fits"][name]]
            hopeful = ranked.could_lead(field, min(max(_CHALLENGERS, self._runner.width), left))
            if not hopeful:
                return
            if self._tried.isdisjoint(hopeful) or left == 1:
                self._try("forecast", f"{now.evidence('minor')}; {now.evidence('major')}", hopeful)
            else:  # what is still in doubt is the time outside GC, which needs a pair of runs
                self._challenge("rematch", _COULD_LEAD, now.flags, hopeful)

    def explore(self) -> None:
        """Run each stage's guesses once, each stage starting from the best setting so far."""
        for stage, guess in stages(self._position()).items():
            now = self._position()
            guesses = guess(now)
            fresh = [
                flags for flags in self._settings_for(now, guesses) if flags not in self._tried
            ]
            self._challenge(stage, guesses.reason, now.flags, fresh)

    def refine(self) -> None:
        """Spend the other runs on whichever settings, tried or not, could still beat the leader."""
        while self._runs_left() >= 2:
            now, ranked = self._position(), self._ranking()
            guesses = (guess(now) for guess in stages(now).values())
            near = [flags for each in guesses for flags in self._settings_for(now, each)]
            near += [now.after((), without=flag) for flag in now.flags]
            field = [flags for flags in dict.fromkeys(near) if flags not in self._tried]
            most = max(_CHALLENGERS, self._runner.width)
            if ranked.table["fits"].iloc[0]:
                field += [flags_of(name) for name in ranked.names[1:] if ranked.table["fits"][name]]
                field = ranked.could_lead(field, most)
            if not field:
                return
            self._challenge("rematch", _COULD_LEAD, now.flags, field[:most])

    def confirm(self) -> None:
        """The number of rounds is fixed before the first, so that the interval is valid."""
        ranked = self._ranking()
        winner = flags_of(ranked.names[0])
        if not winner or not ranked.table["fits"].iloc[0]:
            return
        gain = abs(math.log(ranked.table["ratio"].iloc[0]))
        # The search overstates its winner's gain, so plan to see a third of it.
        needed = 2 * (_ERRORS_TO_SEE * ranked.estimate.noise / (gain / 3)) ** 2 if gain else 0
        if self._settings.slowdown_cap is not None:  # the time's interval has to fit under it
            needed = max(needed, MOST_CONFIRMING_ROUNDS / 2)
        rounds = min(needed, MOST_CONFIRMING_ROUNDS, self._unspent_runs() / 2)
        rounds = max(rounds, _FEWEST_CONFIRMING_ROUNDS)
        rounds = max(int(min(rounds, self._affordable(1) / 2)), FEWEST_ROUNDS)
        if not (winner := self._without_idle_flags(winner, reserved_runs=2 * rounds)):
            return
        rounds = max(int(min(rounds, self._affordable(1) / 2)), FEWEST_ROUNDS)
        reason = "fresh rounds, which alone give the reported ratio"
        self._measure(self._batch(CONFIRMATION, reason, [(), winner], rounds, is_guess=False))

    def _without_idle_flags(self, winner: Flags, reserved_runs: int) -> Flags:
        """They go one at a time, since either of two flags may make the other needless."""
        now, suspects, name = self._position(), list(winner), EFFECTS
        while suspects and len(winner) > 1:  # the confirmation tests a lone flag
            fewer = {flag: replace(now, flags=winner).after((), without=flag) for flag in suspects}
            field = list(dict.fromkeys([winner, *fewer.values()]))
            if not (rounds := self._effect_rounds(len(field), reserved_runs)):
                break
            reason = "the winner without each of its flags"
            self._measure(self._batch(name, reason, field, rounds, is_guess=False))
            is_idle = partial(does_nothing, self._run, name, ranked=self._ranking())
            idle = [f for f in suspects if is_idle(f, name_of(winner), name_of(fewer[f]))]
            if not idle:
                break
            dropped = min(idle, key=lambda f: self._ranking().names.index(name_of(fewer[f])))
            winner, name = fewer[dropped], f"{EFFECTS} without {dropped}"
            suspects = [flag for flag in idle if flag in winner]
        return winner

    def _effect_rounds(self, settings: int, reserved_runs: int) -> int:
        """One round shows the counts, so it is taken even from the confirmation's share."""
        if self._affordable(1) < settings + 2 * FEWEST_ROUNDS:
            return 0
        spare_runs = min(self._affordable(1), self._unspent_runs()) - reserved_runs
        rounds = int(min(_EFFECT_ROUNDS, spare_runs / settings))
        return rounds if rounds >= FEWEST_ROUNDS else 1

    def _is_usable(self, flag: str) -> bool:
        return self._program.knows(flag) and flag not in self._broken

    def _settings_for(self, now: Position, guesses: Guesses) -> list[Flags]:
        usable = (change for change in guesses.changes if all(map(self._is_usable, change)))
        return list(dict.fromkeys(map(now.after, usable)))

    def _challenge(self, stage: str, reason: str, leader: Flags, others: Sequence[Flags]) -> None:
        """One round of as many of `others` as there are runs for, beside the leader."""
        if not (others := others[: max(self._runs_left() - 1, 0)]):
            return
        # On a cluster they are shared out, and each machine runs the leader too.
        spare = self._runs_in_budget() - len(others) - 1
        count = min(self._runner.width, len(others), 1 + spare)
        self._extra_leader_runs += count - 1
        fields = ([leader, *others[start::count]] for start in range(count))
        self._measure(*(self._batch(stage, reason, f, rounds=1, is_guess=True) for f in fields))
        self._take_note([leader, *others])

    def _try(self, stage: str, reason: str, field: Sequence[Flags]) -> None:
        """One run of each. Time in GC is taken relative to time outside it, so needs no leader."""
        if not (field := field[: self._runs_left()]):
            return
        count = min(self._runner.width, len(field))
        fields = (field[start::count] for start in range(count))
        self._measure(*(self._batch(stage, reason, f, rounds=1, is_guess=True) for f in fields))
        self._take_note(field)

    def _take_note(self, field: Sequence[Flags]) -> None:
        """A failed setting's flag is not tried again, if it is the one that has never worked."""
        self._tried.update(field)
        ratios = self._ranking().table["ratio"].map("{:.2f}".format)
        worked = {flag for name in ratios.index for flag in flags_of(name)}
        for flags in field:
            if len(suspects := set(flags) - worked) == 1:
                self._broken |= suspects
        said = (f"{name} {ratios.get(name, 'discarded')}" for name in map(name_of, field))
        print(f"{self._batches[-1]}: {', '.join(said)}", file=sys.stderr)

    def _batch(
        self, stage: str, reason: str, field: Sequence[Flags], rounds: int, *, is_guess: bool
    ) -> Benchmark:
        name = f"{len(self._batches)}. {stage}" if is_guess else stage
        self._batches.append(name)
        # The winner is confirmed exactly as it will be pasted, unless its pauses are wanted.
        shows_pauses = self._settings.minds_pauses or self._settings.load is not None
        with_statistics = stage != CONFIRMATION or shows_pauses
        limit_s = self._limit_s * (1 if is_guess or stage == DEFAULT else 2)
        measure = self._target.measure
        return Benchmark(
            name,
            [Variant(name_of(f), partial(measure, f, limit_s, with_statistics)) for f in field],
            factors={"stage": stage, "reason": reason},
            answer_group=DEFAULT,
            rounds=rounds,
            warms_up=stage == DEFAULT,
            may_fail=stage != DEFAULT,
        )

    def _measure(self, *batches: Benchmark) -> None:
        self._run = self._runner.measure_batches(*batches)
        self._ranked = None

    def _ranking(self) -> Ranking:
        if self._ranked is None:
            self._ranked = ranking(self._run, self._batches, self._settings)
        return self._ranked

    def _position(self) -> Position:
        leader = self._ranking().names[0]
        results = self._run.results[self._run.results["benchmark"].isin(self._batches)]
        medians = results.groupby(["variant", "metric"])["value"].median()
        statistics = {str(name): value for name, value in medians.xs(leader).items()}
        default = medians.xs(DEFAULT)
        # With no cap, a guess still has to leave the machine room.
        cap = self._settings.cap_bytes or max(self._machine.memory_bytes / 3, default["peak RSS"])
        return Position(
            self._program,
            "wall" if self._settings.goal == "throughput" else self._settings.goal,
            self._machine.usable_cores,
            default_capabilities=round(default.get("capabilities", 1)),
            flags=flags_of(leader),
            statistics=statistics,
            residency_bytes=default.get("max residency", default["peak RSS"] / 3),
            room_bytes=cap - statistics["peak RSS"],
            minds_pauses=self._settings.minds_pauses,
            is_server=self._settings.load is not None,
            lull_s=max(self._run.values(DEFAULT, DEFAULT, LULL).values(), default=math.inf),
        )

    def _affordable(self, share: float) -> float:
        """How many more runs fit into `share` of the budget. The warm-up cost one."""
        took_s = [trial.took_s for name in self._batches for trial in self._run.trials(name)]
        left_s = share * self._settings.budget_s - sum(took_s) - self._default_s
        return left_s / max(self._default_s, sum(took_s) / len(took_s))

    def _runs_in_budget(self) -> int:
        """For the search, leaving the confirmation its part."""
        return int(
            min(self._affordable(1 - _CONFIRMING_SHARE), self._affordable(1) - 2 * FEWEST_ROUNDS)
        )

    def _runs_made(self) -> int:
        """With the warm-up, but not the leader's further runs on a cluster."""
        trials = sum(len(self._run.trials(name)) for name in self._batches)
        return 1 + trials - self._extra_leader_runs

    def _unspent_runs(self) -> float:
        return self._most_runs - self._runs_made()

    def _runs_left(self) -> int:
        by_count = self._most_search_runs - self._runs_made()
        return max(min(by_count, self._runs_in_budget()), 0)

    def _require_working_default(self) -> None:
        failures = self._run.failures[self._run.failures["benchmark"] == DEFAULT]
        statuses = set(failures["status"])
        if "timed out" in statuses and self._settings.time_limit_s is None:
            raise InputError(
                f"One run takes over {format_quantity(self._limit_s, 's')}, and a search needs "
                f"{FEWEST_RUNS} at least. Raise --budget, or give the program a smaller job."
            )
        if statuses == {"different answer"}:
            whose = "load's" if self._settings.load else "command's"
            if len({trial.exit_status or 0 for trial in self._run.trials(DEFAULT)}) > 1:
                raise InputError(
                    f"The {whose} exit status differs from run to run, so it cannot show that a "
                    "flag is safe. If it needs a fresh start, give --reset."
                )
            raise InputError(
                f"The {whose} output differs from run to run, so it cannot show that a flag is "
                "safe. Give --any-output to check only the exit status."
            )
        if statuses:
            first = failures.iloc[0]
            advice = "" if first["round"] else self._run.status_advice(DEFAULT)
            message = f"The command fails with no flags added: {first['reason']}{advice}."
            if first["round"]:
                message += " It worked once: if it needs a fresh start, give --reset."
            raise MeasurementError(message + indented(first["stderr"]))
        if self._settings.minds_pauses and not self._run.values(DEFAULT, DEFAULT, LONGEST_PAUSE):
            raise InputError(
                "The program left no GC statistics, so its pauses are unknown. It has to exit "
                "normally (a server, on one SIGINT), and be given no -s, -S, -t or -T of its own. "
                "Or choose another goal."
            )
