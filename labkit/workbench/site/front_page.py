"""What the front page says of each study: its verdicts, side by side if it has several runs."""

import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from labkit.changes import SPEED, TIME
from labkit.charts.text import Group, Table
from labkit.commands.compare.charts import true_comparisons
from labkit.errors import InputError
from labkit.measure.claims import OUR_ENGINE, count_verdicts
from labkit.measure.records import MANIFEST, TRIALS, clear_secrets
from labkit.measure.run import Run
from labkit.measure.run_folder import CLAIMS, NOTEBOOK, REPORT, RESULTS
from labkit.measure.study import Study
from labkit.measure.wording import listed, verdict_on_speed
from labkit.toolchains.pins import without_build
from labkit.units import MISSING, counted, format_number, format_ratio
from labkit.workbench.catalog import Notebook, bundled_notebooks
from labkit.workbench.footnote import counts
from labkit.workbench.glance import Glance
from labkit.workbench.overview import folded_verdicts, overview
from labkit.workbench.verdict_tables import main_claims

_ENGINE_ALONE = (
    "That repeats our engine. For the real server you have to build HLS, and give it to labkit ide."
)
_DOWNLOADS = (RESULTS, CLAIMS, TRIALS, MANIFEST, NOTEBOOK)
_MOST_ROWS_UNFOLDED = 12
_WITHIN_RUNS = (
    "Each change is within its own run, whose report says what it measures. Times from different "
    "runs are never compared."
)


class _Row(NamedTuple):
    claim: str
    published: str
    measured: str
    verdict: str


def sections(runs: Sequence[Run], titles: Mapping[str, str]) -> list[dict[str, Any]]:
    """`runs` are the copies in the site. The published studies come first."""
    ours = _our_notebooks()
    names = dict.fromkeys([*ours, *titles])
    groups = {name: [run for run in runs if run.manifest.notebook == name] for name in names}
    return [_section(titles[n], ours.get(n), group) for n, group in groups.items() if group]


@cache
def _our_notebooks() -> dict[str, Notebook]:
    return {notebook.name: notebook for notebook in bundled_notebooks()}


def _section(title: str, notebook: Notebook | None, runs: Sequence[Run]) -> dict[str, Any]:
    runs = sorted(runs, key=lambda run: run.manifest.started)
    study = notebook.study if notebook else None
    shown: list[Table | Group] = []
    table = _side_by_side(notebook, runs)
    is_summarised = study is not None and (len(runs) == 1 or table.empty)
    if study and is_summarised:
        shown += [overview(study, run) for run in runs]
    if study and len(runs) == 1 and study.result(runs[0]).claims:
        shown.append(folded_verdicts(study, runs[0]))
    elif is_summarised and len(table) > _MOST_ROWS_UNFOLDED:
        shown.append(Table(table, "Every change", folded=True))
    elif len(table):
        shown.append(Table(table, notes=[_WITHIN_RUNS] if len(runs) > 1 else []))
        if study and len(runs) > 1:
            shown += [
                Group([overview(study, run)], f"Run {number} in words")
                for number, run in enumerate(runs, start=1)
            ]
    has_server = bool(study and study.result(runs[-1]).basis)
    whose = f"the answer is the real server's; {OUR_ENGINE}, a stand-in, was " if has_server else ""
    return {
        "title": title,
        "glance": Glance(
            title=title,
            report=f"{runs[-1].folder.name}/{REPORT}",
            origin=runs[-1].origin,
            result=study.result(runs[-1]) if study else None,
        ),
        "parts": [Markup(part._repr_html_()) for part in shown],
        "runs": [
            {
                "folder": run.folder.name,
                "label": (f"Run {number}: " if len(runs) > 1 else "") + whose + _label(run),
                "counts": _counts(study, run, is_summarised=is_summarised),
                "downloads": [name for name in _DOWNLOADS if (run.folder / name).exists()],
                "command": _command(notebook, run),
                "needs": _ENGINE_ALONE if has_server else _needs(run),
            }
            for number, run in enumerate(runs, start=1)
        ],
    }


def _counts(study: Study[Any, Any] | None, run: Run, *, is_summarised: bool) -> str:
    """Unless the summary has them, and `claims.csv` agrees."""
    if not study:
        return _stored_counts(run)
    said = [] if is_summarised else [counts(study.result(run))]
    if is_judged_otherwise(study, run):
        said.append("Its report and claims.csv have earlier verdicts. Publish it again.")
    return " ".join(said)


def _stored_counts(run: Run) -> str:
    with suppress(InputError):
        claims = run.claims
        return count_verdicts(zip(claims["source"], claims["verdict"], strict=True))
    return ""


def is_judged_otherwise(study: Study[Any, Any], run: Run) -> bool:
    """Whether `claims.csv` is by other rules than this labkit's."""
    with suppress(InputError):
        stored = run.stored_claims()
        if len(stored) and "source" not in stored:
            return True
    return _stored_counts(run) not in ("", counts(study.result(run)))


def _label(run: Run) -> str:
    manifest, scale = run.manifest, run.manifest.parameters.get("scale")
    day = f"recorded on {manifest.started[:10]}"
    parts = [*filter(None, [manifest.subject]), f"{day} at {scale} scale" if scale else day]
    parts.append(f"{manifest.machine.cpu}, {counted(manifest.machine.usable_cores, 'core')}")
    return "; ".join([*parts, *filter(None, [", ".join(manifest.toolchains)])])


def _rows(notebook: Notebook | None, run: Run) -> list[_Row]:
    """Its headline claims or, for a run that has none, its variants' changes."""
    rows = []
    if notebook and notebook.study:
        for claim in main_claims(notebook.study.result(run)):
            own = claim.stand_in or claim  # the real server's figures are the same in every run
            statement = f"{OUR_ENGINE}, {own.statement}" if claim.stand_in else own.statement
            measured = str(own.measured or MISSING)
            rows.append(_Row(statement, claim.published_text, measured, str(own.verdict)))
    else:
        with suppress(InputError):
            for row in run.claims.to_dict("records"):
                measured = format_ratio(row["measured"], row["low"], row["high"])
                published = format_number(row["published"])
                rows.append(_Row(row["claim"], published, measured, row["verdict"]))
    if rows or any(plan.may_fail for plan in run.manifest.benchmarks):
        return rows
    for row in true_comparisons(run).to_dict("records"):
        subject = f"{row['benchmark']}: " if len(run.plans) > 1 else ""
        what = f"{subject}{row['variant']} against {row['baseline']}: {row['metric']}"
        found = run.compare(row["benchmark"], row["variant"], row["metric"])
        verdict = verdict_on_speed(found) if found.kind in (TIME, SPEED) else row["change"]
        rows.append(_Row(what, MISSING, str(found), verdict))
    return rows


def _own_words(runs: Sequence[Run]) -> list[dict[str, str]]:
    """For each run, the words of its claims that would keep them from the other runs' rows."""
    ghcs = [[name for name in run.manifest.toolchains if name.startswith("GHC")] for run in runs]
    cores = [run.manifest.machine.usable_cores for run in runs]
    differ_in_ghc = {len(each) for each in ghcs} == {1} and len(set(map(tuple, ghcs))) > 1
    return [
        ({names[0]: "its GHC"} if differ_in_ghc else {})
        | ({f", -N{count})": ", all its cores)"} if len(set(cores)) > 1 else {})
        for names, count in zip(ghcs, cores, strict=True)
    ]


def _side_by_side(notebook: Notebook | None, runs: Sequence[Run]) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for number, (run, own) in enumerate(zip(runs, _own_words(runs), strict=True), start=1):
        change, verdict = ("recorded (95% interval)", "verdict")
        if len(runs) > 1:
            change, verdict = f"run {number}: change", f"run {number}: verdict"
        for found in _rows(notebook, run):
            claim = found.claim
            for words, general in own.items():
                claim = claim.replace(words, general)
            row = rows.setdefault(claim, {"claim": claim, "published": found.published})
            row[change], row[verdict] = found.measured, found.verdict
    table = pd.DataFrame(list(rows.values()))
    has_no_figure = len(table) and (table["published"] == MISSING).all()
    return table.drop(columns="published") if has_no_figure else table


def _command(notebook: Notebook | None, run: Run) -> str:
    """With only the parameters that are not the defaults."""
    if notebook is None:  # its own copy of the notebook has the parameters that were not passed
        return shlex.join(["labkit", "run", f"{run.folder.name}/{NOTEBOOK}", *_passed(run)])
    defaults = notebook.settings({}).model_dump(mode="json") | {"scale": None}
    changed = {k: v for k, v in run.manifest.parameters.items() if defaults.get(k) != v}
    return shlex.join(["labkit", "run", notebook.name, *_words(changed)])


def _needs(run: Run) -> str:
    """What the command does not install."""
    manifest = run.manifest
    needs = [
        without_build(name)
        for name, build in manifest.toolchains.items()
        if build.startswith("own")
    ]
    if manifest.parameters.get("servers"):
        needs.append("each server, built from its commit, with its path in place of its name")
    if manifest.subject:
        needs.append(manifest.subject)
    return f"You have to bring {listed(needs)}." if needs else ""


def _passed(run: Run) -> list[str]:
    metadata = json.loads((run.folder / NOTEBOOK).read_bytes())["metadata"]
    passed = metadata.get("papermill", {}).get("parameters", {})
    passed = clear_secrets(run.folder).plus(passed).masked(passed)  # if published long ago
    return _words({k: v for k, v in passed.items() if k not in ("out", "redraw") and k[0] != "_"})


def _words(parameters: Mapping[str, object]) -> list[str]:
    return [
        word
        for name, value in parameters.items()
        for word in ("-p", name, value if isinstance(value, str) else json.dumps(value))
    ]
