"""The study's tables beside ours, and the tables that only we have."""

from collections.abc import Sequence

import pandas as pd

from labkit.charts.text import Prose, Table, disagreements_table
from labkit.measure.claims import SIZE_NOT_JUDGED
from labkit.measure.run import Run
from labkit.studies.recompilation.claims import (
    LOAD,
    PUBLISHED_STRATEGIES,
    figure_claim,
    has_study_size,
    published_figure,
    sets_of,
    variants_of,
)
from labkit.studies.recompilation.experiment import SET_2
from labkit.studies.recompilation.measuring import PUBLISHED_METRICS
from labkit.studies.recompilation.settings import SIZES
from labkit.units import MISSING, format_bytes, format_number, format_quantity

GENERATED_ONLY = Prose(["Not measured: this needs a generated project, whose contents are known."])

# The figures are printed to 0.1 s, so a smaller gap may be rounding.
_ROUNDING_S = 0.25


def project_table(run: Run) -> Table:
    main, small = run.manifest.facts["project"], run.manifest.facts["small_project"]
    rows = [
        [label, f"{main[key]:,}", f"{small[key]:,}", source]
        for label, key, source in (
            ("modules", "modules", "the study: about 2,000"),
            ("lines", "lines", "the study: about 200,000"),
            ("levels of imports", "levels", "our choice"),
            ("imports within the project", "imports", "our choice"),
            ("modules with splices", "with_splices", "our choice"),
            ("modules that those import, directly or not", "below_splices", "follows from these"),
        )
    ]
    frame = pd.DataFrame(rows, columns=["", "main benchmarks", "other benchmarks", "from"])
    if main["shape"] is None:
        return Table(frame.iloc[:, :2].set_axis(["", "count"], axis=1), "The given project")
    shape = main["shape"]
    note = (
        f"Also our choice: {shape['helper_share']:.0%} of the modules (at least one) are splice "
        f"helpers, and through them splices reach {shape['reach']:.0%} of the modules."
    )
    return Table(frame, "The generated projects", [note])


def files_table(run: Run) -> Table:
    facts = run.manifest.facts
    rows = [
        [
            file["module"],
            f"{file['level']} of {facts['project']['levels']}",
            "yes" if file["has_splices"] else "no",
            f"{file['dependents']:,}",
            f"{file['dependents_with_splices']:,}",
        ]
        for file in facts["files"]
    ]
    columns = ["module", "level", "has splices", "modules above it", "of those, with splices"]
    return Table(pd.DataFrame(rows, columns=columns), f"Edited {facts['repetitions']} times each")


def published_tables(run: Run) -> list[Table]:
    """For each of the study's benchmarks: its figures beside ours, then ratios and verdicts."""
    return [table for name in sets_of(run) for table in (_figures(run, name), _ratios(run, name))]


def _figures(run: Run, benchmark: str) -> Table:
    strategies, sizes = variants_of(run)[benchmark], SIZES["paper"]
    repetitions = sizes.set_2_repetitions if benchmark in SET_2 else sizes.set_1_repetitions
    rows = []
    for metric, kind in PUBLISHED_METRICS.items():
        published = (published_figure(benchmark, name, metric) for name in strategies)
        rows.append([metric, "published", *(format_quantity(v, kind.unit) for v in published)])
        rows.append(
            ["", run.origin, *(run.median_text(benchmark, name, metric) for name in strategies)]
        )
    for metric in ("bytecode from Core", "Python RSS", "Python cpu"):
        rows.append(
            [metric, run.origin, *(run.median_text(benchmark, n, metric) for n in strategies)]
        )
    return Table(
        pd.DataFrame(rows, columns=["metric", "source", *strategies]),
        benchmark,
        [
            "Published figures are one run of HLS on another machine, with about 2,000 modules and "
            f"{repetitions} repetitions. Ours are medians."
        ],
    )


def _ratios(run: Run, benchmark: str) -> Table:
    first, *others = variants_of(run)[benchmark]
    rows = []
    for metric in PUBLISHED_METRICS:
        for strategy in others:
            published, verdict = MISSING, "ours alone"
            if strategy in PUBLISHED_STRATEGIES:
                claim = figure_claim(run, benchmark, metric, strategy, first)
                published, verdict = format_number(claim.published), str(claim.verdict)
            found = run.compare(benchmark, strategy, metric)
            ours = str(found)
            rows.append(
                [metric if strategy == others[0] else "", strategy, published, ours, verdict]
            )
    columns = ["metric", "strategy", "published", f"{run.origin} (95% interval)", "verdict"]
    notes = [] if has_study_size(run) else [SIZE_NOT_JUDGED]
    return Table(pd.DataFrame(rows, columns=columns), f"The same as ratios to {first}", notes)


def _by_strategy(run: Run, benchmarks: Sequence[str], metric: str, head: str) -> pd.DataFrame:
    strategies = variants_of(run)[benchmarks[0]]
    rows = [
        [name.removeprefix("edit: "), *(run.median_text(name, each, metric) for each in strategies)]
        for name in benchmarks
    ]
    return pd.DataFrame(rows, columns=[head, *strategies])


def edits_table(run: Run) -> Table | Prose:
    benchmarks = [name for name in variants_of(run) if name.startswith("edit: ")]
    if not benchmarks:
        return GENERATED_ONLY
    frame = _by_strategy(run, benchmarks, "rebuilds per edit", "edit")
    ratios = (
        run.compare(n, "per-definition", "time per edit", "on-demand-bytecode") for n in benchmarks
    )
    frame["time, per-definition over on-demand"] = [str(r) for r in ratios]
    modules = run.manifest.facts["small_project"]["modules"]
    return Table(frame, f"Modules rebuilt per edit, of {modules} ({run.origin})")


def start_up_table(run: Run) -> Table:
    benchmarks = [name for name in variants_of(run) if name not in SET_2]
    frame = _by_strategy(run, benchmarks, LOAD, "start")
    counts = _by_strategy(run, benchmarks, "GHC rebuilds", "start")
    for strategy in frame.columns[1:]:
        frame[strategy] += " (" + counts[strategy] + ")"
    modules = run.manifest.facts["small_project"]["modules"]
    return Table(
        frame, f"Initial load time (and GHC rebuilds) for {modules} modules ({run.origin})"
    )


def cache_size_table(run: Run) -> Table:
    benchmark, project = sets_of(run)[0], run.manifest.facts["project"]
    sizes = {
        "sources": (project["source_bytes"], project["modules"]),
        "interfaces": (
            run.median(benchmark, "serialize-core", "interface files"),
            project["modules"],
        ),
        "Core": (run.median(benchmark, "serialize-core", "Core files"), project["below_splices"]),
    }
    rows = [
        [
            kind,
            f"{files:,}",
            format_bytes(size),
            format_bytes(size / max(files, 1)),
        ]
        for kind, (size, files) in sizes.items()
    ]
    return Table(
        pd.DataFrame(rows, columns=["kind", "files", "total", "mean"]),
        f"On disk under serialize-core ({run.origin})",
        ["Core is written only for modules that a module with splices imports, directly or not."],
    )


def disagreements(run: Run) -> Table:
    """What is odd about the published figures of this run's set."""
    rows = [
        (
            "One run",
            "Every figure is a single run on a private code base, so none has an interval. The "
            "authors note that the gain over baseline grows with the number of edits.",
        )
    ]
    for benchmark in sets_of(run):
        for strategy in PUBLISHED_STRATEGIES:
            waiting, after, total = (
                published_figure(benchmark, strategy, metric)
                for metric in list(PUBLISHED_METRICS)[:3]
            )
            if abs(excess := waiting + after - total) > _ROUNDING_S:
                text = f"Waiting and time after responding add up to {excess:.1f} s over the total."
                rows.append((f"{benchmark}, {strategy}", text))
    if SET_2[0] in sets_of(run):
        text = 'Bytes allocated is printed as "198iB". It is read here as 198 GiB.'
        rows.append(("completions after edit, on-demand-bytecode", text))
    return disagreements_table(rows)
