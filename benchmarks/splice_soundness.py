"""Hold builds with the splice plugin against clean builds by stock GHC.

splice_soundness.py cases [NAME]...   each edit of each case in splice_edits/cases.txt
splice_soundness.py random [EDITS]    seeded random programs and edits, on each supported compiler
splice_soundness.py mutants [CASE]... take out one rule at a time: the check must then fail
"""

import math
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from splice_edits.builds import Project
from splice_edits.cases import CASES
from splice_edits.generated import GENERATED
from splice_edits.mutants import MUTANTS, Mutant
from splice_edits.walks import StaleBuildError, check_every_edit, random_edits, walk

from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.toolchains.ghc import find_ghc

VERSIONS = ("9.6.7", "9.8.4", "9.10.2", "9.12.1")
EDITS = 1000
EDITS_OF_A_PROGRAM = 3
SEED = 1
PROGRAMS = CASES | GENERATED


@contextmanager
def new_project(version: str) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Project(find_ghc(version), Path(scratch, "project"))


def check_case(name: str) -> Counter[str]:
    with new_project(VERSIONS[-1]) as project:
        try:
            return check_every_edit(project, plugin_flags(project.ghc), PROGRAMS[name])
        except AssertionError as error:
            return failed(f"{name}: {error}")


def check_walk(task: tuple[str, str]) -> Counter[str]:
    version, name = task
    counts: Counter[str] = Counter()
    steps = random_edits(PROGRAMS[name], f"{SEED} {version}", EDITS_OF_A_PROGRAM)
    with new_project(version) as project:
        try:
            walk(project, plugin_flags(project.ghc), PROGRAMS[name], steps, counts)
        except AssertionError as error:
            counts += failed(f"GHC {version}, {name}: {error}")
    print(f"GHC {version}, {name}: {counts['edits checked']} edits", file=sys.stderr)
    return counts


def check_mutant(mutant: Mutant) -> Counter[str]:
    with new_project(VERSIONS[-1]) as project:
        sources = mutant.write(project.folder.with_name("plugin"))
        flags = plugin_flags(project.ghc, sources=sources, optimisation="-O0")
        try:
            check_every_edit(project, flags, PROGRAMS[mutant.case], is_split=mutant.is_split)
        except StaleBuildError:
            return Counter({"rules whose loss was caught": 1})
        except AssertionError as error:
            return failed(f"without {mutant.rule!r}, nothing was stale, but: {error}")
    return failed(f"the loss of {mutant.rule!r} was not caught")


def random_walks(edits: int) -> list[tuple[str, str]]:
    """Compilers with programs, of which none comes again before all have come."""
    names = list(PROGRAMS)
    random.Random(SEED).shuffle(names)
    count = math.ceil(edits / EDITS_OF_A_PROGRAM)
    return list(islice(zip(cycle(VERSIONS), cycle(names)), count))


def failed(message: str) -> Counter[str]:
    print(message, flush=True)
    return Counter(failures=1)


def main(part: str = "", *arguments: str) -> None:
    with ProcessPoolExecutor() as pool:
        results: Sequence[Counter[str]]
        if part == "cases":
            results = list(pool.map(check_case, arguments or CASES))
        elif part == "random":
            walks = random_walks(int(arguments[0]) if arguments else EDITS)
            results = list(pool.map(check_walk, walks))
        elif part == "mutants":
            chosen = [each for each in MUTANTS if each.case in (arguments or PROGRAMS)]
            results = list(pool.map(check_mutant, chosen))
        else:
            sys.exit(__doc__)
    total = sum(results, Counter[str]())
    for what in sorted({*total, "failures"}):
        print(f"{what}: {total[what]:,}")
    sys.exit(bool(total["failures"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
