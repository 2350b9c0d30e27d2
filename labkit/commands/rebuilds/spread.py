"""What each edit rebuilt, and the chain of GHC's reasons from the edit to each module."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from labkit.commands.rebuilds.facts import (
    AS_IT_IS,
    CONFIRMATION,
    ELAPSED,
    FIRST_BUILD,
    HISTORY,
    REMEDIES,
    START_UP,
    RebuildsFacts,
)
from labkit.commands.rebuilds.survey import Survey, trial_table
from labkit.formats.build_log import is_for_splices
from labkit.formats.views import shortened
from labkit.haskell.source_text import SUFFIXES
from labkit.measure.run import Run

COMMIT = "commit"
EDITED, SPLICE, IMPORT, OTHER = "edited", "for its splices", "an import changed", "another reason"

_NAMED = re.compile(r"(?:[^\s:]+:)?([\w.']+(?:\[boot\])?)(?:\[TH\])? changed.*")
_SPLICE_INPUT = re.compile(r"Splice input ([\w.']+)(?: changed)?")
_OBJECT = re.compile(r"([\w./'-]+?)\.(?:dyn_)?o changed")
_LIBRARY = re.compile(
    r"\blibHS(?P<unit>(?P<package>[^/]+?)-\d[\d.]*(?:-[^/]+?)??)"
    r"(?:-ghc[\d.]+|_p)?\.(?:so|a|dylib) changed"
)
_LONGEST_CHAIN = 8
_ARROW, _DASHED_ARROW = "\N{RIGHTWARDS ARROW}", "\N{RIGHTWARDS DASHED ARROW}"


class _Step(NamedTuple):
    """`after` is the rebuilt module that led to this one, and `named` whether GHC said so.

    `library` is the package through which it did, where GHC names that and not a module.
    """

    reason: str
    seconds: float
    cause: str
    after: str = ""
    named: bool = False
    library: str = ""


@dataclass(frozen=True)
class Spread:
    """`rebuilt` is by module, in GHC's order: a `_Step` each, with the median time.

    A commit's `edit` is its hash. Only a commit has a `subject`, or a `failure` to build.
    `parts` are those of the wait, in the median round.
    """

    edit: str
    kind: str
    elapsed_s: float
    rebuilt: pd.DataFrame
    subject: str = ""
    failure: str = ""
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def name(self) -> str:
        if self.kind == COMMIT:
            return f"{self.edit[:7]} {shortened(self.subject, 60)}"
        return self.edit

    @property
    def label(self) -> str:
        return f"{self.kind}: {self.name}"

    @property
    def for_splices(self) -> int:
        return int((self.rebuilt["cause"] == SPLICE).sum())

    def chains(self) -> list[str]:
        """A dashed arrow is a link that GHC did not name, and that is taken from the graph."""
        steps: dict[str, list[str]] = {}
        links = self.rebuilt[["after", "named", "library"]]
        for module, after, named, library in links.itertuples():
            link = f"{_ARROW if named else _DASHED_ARROW} {module}"
            if library:
                link = f"{_DASHED_ARROW} library {library} {_ARROW} {module}"
            chain = [*steps[after], link] if after else [module]
            if len(chain) > _LONGEST_CHAIN:  # each module's own row has the step before it
                chain[1:3] = ["\N{HORIZONTAL ELLIPSIS}"]
            steps[module] = chain
        return [" ".join(chain) for chain in steps.values()]


def spreads(run: Run, survey: Survey) -> list[Spread]:
    """Of each edit that built, or of every commit."""
    if run.facts(RebuildsFacts).subjects:
        return _commit_spreads(run, survey)
    found = []
    for plan in run.manifest.benchmarks:
        if plan.name in (FIRST_BUILD, REMEDIES, CONFIRMATION, START_UP):
            continue
        if run.values(plan.name, AS_IT_IS, ELAPSED):
            rows = trial_table(run, plan.name, "rebuilt")
            edited = str(plan.factors["files"]).split("\n")
            elapsed_s = run.median(plan.name, AS_IT_IS, ELAPSED)
            edit, kind = str(plan.factors["edit"]), str(plan.factors["kind"])
            rebuilt, parts = _explained(rows, edited, survey), _median_parts(run, plan.name)
            found.append(Spread(edit, kind, elapsed_s, rebuilt, parts=parts))
    return found


def _commit_spreads(run: Run, survey: Survey) -> list[Spread]:
    replays = [plan.name for plan in run.manifest.benchmarks if plan.factors.get("kind") == HISTORY]
    names = [
        name
        for name in replays
        if name not in (REMEDIES, CONFIRMATION) and run.values(name, AS_IT_IS, ELAPSED)
    ]
    if not names:
        return []
    outcomes = pd.concat(trial_table(run, name, "commits") for name in names)
    tables = [trial_table(run, name, "rebuilt") for name in names]
    modules = pd.concat([table for table in tables if len(table)] or tables[:1])
    subjects, found = run.facts(RebuildsFacts).subjects, []
    for commit, rounds in outcomes.groupby("commit", sort=False):
        rows = modules[modules["commit"] == commit]
        edited = set(rows["file"][rows["edited"].astype(bool)])
        built = rounds[rounds["failure"] == ""]
        found.append(
            Spread(
                str(commit),
                COMMIT,
                float(built["elapsed_s"].median()) if len(built) else 0,
                _explained(rows, edited, survey),
                subject=subjects[str(commit)],
                failure="" if len(built) else rounds["failure"].iloc[0],
                parts=_median_parts(run, f"{COMMIT} {commit}"),
            )
        )
    return found


def _median_parts(run: Run, benchmark: str) -> pd.DataFrame:
    """Of one round, since the medians of the parts would not add up."""
    trials = run.trials(benchmark) if benchmark in run.plans else []
    timed = sorted(
        (each for each in trials if "parts" in each.series), key=lambda each: each.values[ELAPSED]
    )
    if not timed:
        return pd.DataFrame()
    return run.series_table(timed[len(timed) // 2].series["parts"], ["part", "name"])


def _explained(rows: pd.DataFrame, edited: Collection[str], survey: Survey) -> pd.DataFrame:
    if "unit" not in rows:  # the first release stored none
        rows = rows.assign(unit="")
    totals = {"module": "first", "reason": "first", "seconds": "median", "unit": "first"}
    files = rows.astype({"seconds": float}).groupby("file", sort=False).agg(totals)
    explained: dict[str, _Step] = {}
    latest: dict[str, str] = {}
    first_in_unit: dict[str, str] = {}
    for file, module, reason, seconds, unit in files.itertuples():
        name = survey.name_of.get(file, module)
        cause = EDITED if file in edited else _cause(reason)
        step = _Step(reason, seconds, cause)
        if _names_a_file(reason, edited):
            step = step._replace(cause=SPLICE)
        elif cause in (SPLICE, IMPORT):
            if named := _named_module(reason, latest):
                step = step._replace(after=named, named=True)
            else:
                after = _first_below(name, explained, survey)
                if library := _LIBRARY.search(reason):
                    after = first_in_unit.get(library["unit"], after)
                    step = step._replace(library=library["package"])
                if cause == SPLICE and not after:  # a splice loads more than it imports
                    after = next(iter(explained), "")
                step = step._replace(after=after)
        explained[name] = step
        latest[module] = name
        first_in_unit.setdefault(unit, name)
    table = pd.DataFrame(list(explained.values()), list(explained), list(_Step._fields))
    return table.astype({"seconds": float}).rename_axis("module")


def _names_a_file(reason: str, edited: Collection[str]) -> bool:
    """One that a splice reads. GHC names it from the folder of its package, or in full."""
    names = (os.path.basename(file) for file in edited if not file.endswith(SUFFIXES))
    return any(reason.endswith(f"{name} changed") for name in names)


def _cause(reason: str) -> str:
    if is_for_splices(reason) or _OBJECT.fullmatch(reason):
        return SPLICE
    return IMPORT if _NAMED.fullmatch(reason) else OTHER


def _named_module(reason: str, rebuilt: dict[str, str]) -> str:
    """Of those already rebuilt, the one that the reason names, or whose object file it names."""
    if found := _OBJECT.fullmatch(reason):
        parts = found[1].split("/")
        names = [".".join(parts[start:]) for start in range(len(parts))]
    else:
        found = _NAMED.fullmatch(reason) or _SPLICE_INPUT.fullmatch(reason)
        names = [found[1], f"{found[1]}[boot]"] if found else []
    return next((rebuilt[name] for name in names if name in rebuilt), "")


def _first_below(module: str, rebuilt: Collection[str], survey: Survey) -> str:
    """The first rebuilt, which is the edit itself: the old rule follows any change below."""
    if module not in survey.graph.imports:
        return ""
    return next((lower for lower in rebuilt if survey.graph.is_below(lower, module)), "")
