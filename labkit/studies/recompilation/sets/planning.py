"""The two sets' names, and their benchmarks on the engine."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from labkit.errors import InputError
from labkit.lsp.facts import edited_files, project_facts
from labkit.lsp.playing import Script
from labkit.lsp.settings import SIZES
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.plans import Experiment
from labkit.studies.recompilation.engine.cache import digest
from labkit.studies.recompilation.engine.measuring import METRICS, Session, measure
from labkit.studies.recompilation.engine.strategies import PER_DEFINITION, Strategy
from labkit.studies.recompilation.engine.subject import (
    Subject,
    engine_digest,
    generated_subject,
    own_subject,
)
from labkit.studies.recompilation.engine.worker_build import worker_ghc, worker_program
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.settings import RecompilationSettings


class SetPlan:
    """Collects benchmarks, and all that identifies their workloads."""

    def __init__(self, settings: RecompilationSettings, strategies: Iterable[Strategy]) -> None:
        if settings.ghc_flags and not settings.project:
            raise InputError("ghc_flags are for your own project. Set project too, or drop them.")
        self._settings = settings
        self._strategies = list(strategies)
        self._benchmarks: list[Benchmark] = []
        self._workloads: list[object] = []
        if settings.project:
            folder = Path(settings.project).expanduser()
            self.main = self.small = own_subject(worker_program(), folder, settings.ghc_flags)
            # A project that does not compile is refused now, before there is a run folder.
            self.main.warm_cache(PER_DEFINITION, settings.module_time_limit_s)
        else:
            shapes = settings.shape(), settings.shape(small=True)
            self.main, self.small = (generated_subject(worker_program(), each) for each in shapes)

    def add(
        self,
        name: str,
        subject: Subject,
        script: Script,
        factors: Mapping[str, str | float] | None = None,
        *,
        is_cold: bool = False,
        keeps_heap: bool = False,
    ) -> None:
        limit_s = self._settings.module_time_limit_s
        session = Session(subject, script, limit_s, is_cold, keeps_heap=keeps_heap)
        variants = [
            Variant(each.name, partial(measure, session, each)) for each in self._strategies
        ]
        self._benchmarks.append(Benchmark(name, variants, factors or {}))
        self._workloads.append((subject.digest, script))

    def experiment(
        self, files: Sequence[str], repetitions: int, *, draws_graph: bool = False
    ) -> Experiment:
        ghc = worker_ghc()
        imports = self.small.graph.imports if draws_graph else {}
        return Experiment(
            benchmarks=self._benchmarks,
            metrics=METRICS,
            rounds=self._settings.rounds or SIZES[self._settings.scale].rounds,
            warmups=0,  # each trial is a new process, on files that were just copied
            inputs={
                "the worker's source": digest(self.main.program.identity.encode()),
                "the build graph's source": engine_digest(),
                "the project or its edits": digest(repr(self._workloads).encode()),
            },
            toolchains={ghc.label: ghc.build},
            facts=SetFacts(
                project=project_facts(self.main),
                small_project=project_facts(self.small),
                files=edited_files(self.main, files),
                repetitions=repetitions,
                imports={m: list(names) for m, names in imports.items()},
            ),
        )
