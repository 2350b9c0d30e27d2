"""Hold builds with the splice plugin against clean builds by stock GHC.

cases [NAME]...     each edit of each case in splice_edits/cases.txt
woken [NAME]...     the same, with every module compiled again, to try the keeping of object files
sessions [NAME]...  the same edits under GHCi's :reload and -fno-code
random [EDITS]      seeded random programs and edits, on each supported compiler
mutants [RULE]...   take out one rule at a time: the check must then fail
"""

import argparse
import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice, product

from splice_edits.cases import CASES
from splice_edits.generated import GENERATED
from splice_edits.mutants import MUTANTS, Mutant
from splice_edits.sessions import SESSIONS
from splice_edits.walks import (
    StaleBuildError,
    check_every_edit,
    check_every_woken_edit,
    new_project,
    random_edits,
    walk,
)

from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.toolchains.ghc import find_ghc

VERSIONS = ("9.6.7", "9.8.4", "9.10.2", "9.12.1")
EDITS = 1000
EDITS_OF_A_PROGRAM = 3
SEED = 1
PROGRAMS = CASES | GENERATED

Task = Callable[[], Counter[str]]


def check_case(version: str, name: str, *, is_woken: bool) -> Counter[str]:
    check = check_every_woken_edit if is_woken else check_every_edit
    with new_project(find_ghc(version)) as project:
        try:
            return check(project, plugin_flags(project.ghc), PROGRAMS[name])
        except AssertionError as error:
            return failed(f"{name}: {error}")


def check_session(version: str, name: str, session: str, is_woken: bool) -> Counter[str]:
    check = check_every_woken_edit if is_woken else check_every_edit
    with new_project(find_ghc(version), SESSIONS[session]) as project:
        try:
            return check(project, plugin_flags(project.ghc), PROGRAMS[name])
        except AssertionError as error:
            return failed(f"{session}, {name}: {error}")


def check_walk(version: str, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    steps = random_edits(PROGRAMS[name], f"{SEED} {version}", EDITS_OF_A_PROGRAM)
    with new_project(find_ghc(version)) as project:
        try:
            walk(project, plugin_flags(project.ghc), PROGRAMS[name], steps, counts)
        except AssertionError as error:
            counts += failed(f"GHC {version}, {name}: {error}")
    print(f"GHC {version}, {name}: {counts['edits checked']} edits", file=sys.stderr)
    return counts


def check_mutant(mutant: Mutant) -> Counter[str]:
    check = check_every_woken_edit if mutant.is_woken else check_every_edit
    with new_project(find_ghc(VERSIONS[-1]), mutant.kind) as project:
        flags = mutant.build(project.ghc, project.folder.with_name("plugin"))
        try:
            check(project, flags, PROGRAMS[mutant.case], is_split=mutant.is_split)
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


def tasks(part: str, chosen: list[str], version: str) -> list[Task]:
    if part == "random":
        walks = random_walks(int(chosen[0]) if chosen else EDITS)
        return [partial(check_walk, *each) for each in walks]
    if part == "mutants":
        mutants = [each for each in MUTANTS if not chosen or each.rule in chosen]
        return [partial(check_mutant, each) for each in mutants]
    if part == "sessions":
        # GHCi does not optimise bytecode.
        names = chosen or [name for name, case in CASES.items() if "optimised" not in case.traits]
        plain = product(names, SESSIONS, [False])
        woken = product(names, ["ghci", "ghci -fobject-code"], [True])
        return [partial(check_session, version, *each) for each in (*plain, *woken)]
    is_woken = part == "woken"
    return [partial(check_case, version, name, is_woken=is_woken) for name in chosen or CASES]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["cases", "woken", "sessions", "random", "mutants"])
    parser.add_argument("chosen", nargs="*")
    parser.add_argument("--ghc", default=VERSIONS[-1], help="for cases, woken and sessions")
    parser.add_argument("--jobs", type=int, help="by default one for each core")
    given = parser.parse_args()
    with ProcessPoolExecutor(given.jobs) as pool:
        started = [pool.submit(task) for task in tasks(given.part, given.chosen, given.ghc)]
        total = sum((each.result() for each in started), Counter[str]())
    for what in sorted({*total, "failures"}):
        print(f"{what}: {total[what]:,}")
    sys.exit(bool(total["failures"]))


if __name__ == "__main__":
    main()
