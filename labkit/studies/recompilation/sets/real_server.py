"""The recorded runs of the study's four versions of HLS, on which its claims are judged."""

from dataclasses import dataclass
from functools import cache

from labkit.files import bundled
from labkit.lsp.facts import ProjectFacts
from labkit.lsp.sets import is_set_1
from labkit.measure.records import Facts
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.measure.wording import listed
from labkit.toolchains.pins import without_build
from labkit.units import counted

# Why the engine's counts of rebuilds are not the real server's.
DIFFERENCES = {
    "baseline": "The real one rebuilds every module between the edit and the open files. Ours "
    "rebuilds only those with splices, but in the whole project.",
    "avoid-recompile": "The real one still rebuilds modules with splices after any edit to a "
    "module that they link, even white space. Ours compares Core, and does not.",
    "on-demand-bytecode": "The real count leaves out an open file that nothing imports, and "
    "varies, since an edit cancels work in flight. The same goes for serialize-core.",
}


class _ServerRunFacts(Facts, frozen=True):
    """What is needed here of `ide`'s facts, which lie in a layer above."""

    project: ProjectFacts


@dataclass(frozen=True)
class Recording:
    """A benchmark, under the name that it has in a run."""

    run: Run
    benchmark: str

    @property
    def modules(self) -> int:
        return self.run.facts(_ServerRunFacts).project.modules

    @property
    def repetitions(self) -> int:
        return int(self.run.manifest.parameters["repetitions"])

    @property
    def conditions(self) -> str:
        return (
            f"a generated project of {counted(self.modules, 'module')}, with "
            f"{self.repetitions} repetitions of the edits"
        )

    @property
    def basis(self) -> str:
        """For the small print under an answer."""
        manifest = self.run.manifest
        rounds = counted(self.run.plans[self.benchmark].rounds, "round")
        compilers = listed([without_build(label) for label in manifest.toolchains])
        return (
            f"The real server: recorded on {manifest.started[:10]}, in {rounds}, with {compilers}."
        )

    def change(self, metric: str, version: str, over: str) -> Comparison:
        return self.run.compare(self.benchmark, version, metric, over)


def large_recording(benchmark: str) -> Recording:
    """The one on which the study's figures are judged."""
    return recording("real_server/set-1" if is_set_1(benchmark) else "real_server/set-2", benchmark)


def small_recording(benchmark: str) -> Recording:
    """This run alone has the cold and warm starts too."""
    return recording("recorded/ide", benchmark)


def recording(folder: str, benchmark: str) -> Recording:
    run = _recorded_run(folder)
    # Set 1's name holds its number of repetitions.
    return Recording(run, next(filter(is_set_1, run.plans)) if is_set_1(benchmark) else benchmark)


@cache
def _recorded_run(folder: str) -> Run:
    return Run(bundled("data") / folder)
