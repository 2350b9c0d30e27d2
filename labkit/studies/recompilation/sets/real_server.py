"""The recorded run of the study's four versions of HLS, on which its claims are judged."""

from functools import cache

from labkit.files import bundled
from labkit.lsp.facts import ProjectFacts
from labkit.lsp.sets import is_set_1
from labkit.measure.records import Facts
from labkit.measure.run import Run
from labkit.measure.wording import listed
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


@cache
def server_run() -> Run:
    return Run(bundled("data") / "recorded" / "ide")


def server_project() -> ProjectFacts:
    return server_run().facts(_ServerRunFacts).project


def server_benchmark(benchmark: str) -> str:
    """Set 1's name holds its number of repetitions."""
    return next(filter(is_set_1, server_run().plans)) if is_set_1(benchmark) else benchmark


def server_conditions() -> str:
    repetitions = server_run().manifest.parameters["repetitions"]
    return (
        f"a generated project of {counted(server_project().modules, 'module')}, with "
        f"{repetitions} repetitions of the edits"
    )


def server_basis() -> str:
    """For the small print under an answer."""
    manifest = server_run().manifest
    rounds = max(plan.rounds for plan in manifest.benchmarks)
    compilers = listed([label.partition(" (")[0] for label in manifest.toolchains])
    return (
        f"The real server: recorded on {manifest.started[:10]}, in {counted(rounds, 'round')}, "
        f"with {compilers}."
    )
