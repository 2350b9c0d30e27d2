"""Findings about a build log."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice

from labkit.commands.read.case import Case, Finding, Weighed
from labkit.formats.build_log import is_for_splices
from labkit.formats.columns import hashes
from labkit.formats.views import shortened
from labkit.lazy import np
from labkit.units import counted

_FLAGS_CHANGED = re.compile(r"flags changed|configuration changed", re.I)
_WAY_CURES = {
    "profiled": "Turn profiling off until you need it, with --disable-profiling in Cabal.",
    "dynamic": "With -dynamic-too, GHC writes the dynamic object in the same pass.",
}


def _with_reason(case: Case, table: str, has_it: Callable[[str], object]) -> tuple[int, str]:
    """How many rows have such a reason, and the first one's name."""
    count, first = 0, ""
    if table in case.reading.tables:
        columns = case.reading.tables.columns(table)
        names = columns["module" if table == "rebuilt" else "package"]
        for name, reason in zip(names, columns["reason"], strict=True):
            if reason and has_it(reason):
                count, first = count + 1, first or name
    return count, shortened(first)


def _of_the_modules(case: Case, count: int, first: str) -> str:
    total = case.reading.tables.length("rebuilt")
    return f"{count:,} of {counted(total, 'compiled module')}, such as {first}."


def _splices(case: Case) -> Weighed | None:
    count, first = _with_reason(case, "rebuilt", is_for_splices)
    if not count:
        return None
    evidence = _of_the_modules(case, count, first)
    if "TH" in iter(case.reading.tables.columns("rebuilt")["reason"]):
        evidence += " A bare [TH] is GHC 9.2 or older, which does so after any edit below them."
    finding = Finding(
        "splice-rebuilds",
        "Modules are rebuilt only to run their splices again.",
        evidence,
        "`labkit rebuilds DIR` shows the imports behind them, and measures what helps.",
    )
    return Weighed(count / case.figures["rows"], finding)


def _flags(case: Case) -> Weighed | None:
    modules, module = _with_reason(case, "rebuilt", _FLAGS_CHANGED.search)
    packages, package = _with_reason(case, "packages", _FLAGS_CHANGED.search)
    evidence = []
    if modules:
        evidence.append(_of_the_modules(case, modules, module))
    if packages:
        which = package if packages == 1 else f"{packages:,} packages, such as {package}"
        evidence.append(f"The build tool says so of {which}.")
    if not evidence:
        return None
    finding = Finding(
        "flags-changed",
        "Code is rebuilt because its flags changed.",
        " ".join(evidence),
        "Give every build, test and editor the same flags, or each set a folder of its own, with "
        "Cabal's --builddir or Stack's --work-dir.",
    )
    reasons = case.figures["rows"] if modules else case.figures["package_reasons"]
    return Weighed((modules or packages) / reasons, finding)


def _builds(case: Case) -> Iterator[tuple[tuple[str, str], str, str]]:
    """Each compilation's source, component and way. Two packages may each have a `src/Lib.hs`."""
    columns = case.reading.tables.columns("rebuilt")
    names = ("module", "file", "component", "way")
    for module, file, component, way in zip(*(columns[name] for name in names), strict=True):
        # With its path hidden, the `Main` of one executable cannot be told from another's.
        package = component.rpartition(" for ")[2] if file else component
        yield (package, file or module), component, way


def _repeats(case: Case) -> Weighed | None:
    if "rebuilt" not in case.reading.tables:
        return None
    # A module that is compiled again just as before is an edit, and no repeat.
    rows = np.unique(hashes(_builds(case)), return_index=True)[1]
    rows.sort()
    sources = hashes(source for source, _, _ in _builds(case))[rows]
    keys, counts = np.unique(sources, return_counts=True)
    if counts.max() == 1:
        return None
    worst = rows[np.isin(sources, keys[counts == counts.max()]).argmax()]
    source = next(islice(_builds(case), int(worst), None))[0]
    builds = {(component, way) for each, component, way in _builds(case) if each == source}
    components, ways = {component for component, _ in builds}, {way for _, way in builds}
    evidence = f"{shortened(source[1])} was compiled {len(builds):,} times"
    cures = []
    if len(components) > 1:
        evidence += f", in {len(components):,} components"
        cures.append(
            "Keep shared modules in the library, depend on it, and give each component its own "
            "hs-source-dirs."
        )
    if len(ways) > 1:
        evidence += f", {' and '.join(sorted(filter(None, ways)))}"
        cures += [cure for way, cure in _WAY_CURES.items() if way in ways]
    if not cures:
        return None
    extra = len(rows) - len(keys)
    finding = Finding(
        "compiled-repeatedly",
        "The same source is compiled more than once in a build.",
        f"{evidence}. Such repeats are {extra:,} of {case.figures['rows']:,} compilations.",
        " ".join(cures),
    )
    return Weighed(extra / case.figures["rows"], finding)


CHECKS = (_splices, _flags, _repeats)
