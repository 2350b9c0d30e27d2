"""Live bytes, the premise, and what the probes and the profiling build saw."""

import pandas as pd

from labkit.changes import AMOUNT, format_change
from labkit.charts.text import NOT_RUN, Prose, Table
from labkit.measure.run import Run
from labkit.studies.interning.experiment import PREMISE, benchmark_name
from labkit.studies.interning.facts import compilers_of, settings_of, workloads_of
from labkit.studies.interning.savings import LIVE, METRIC_WORDS, profiling_build, savings
from labkit.studies.interning.wrapper import POLICIES
from labkit.units import format_bytes


def premise_table(run: Run) -> Table | Prose:
    if not workloads_of(run, "types"):
        return NOT_RUN
    metrics = (LIVE, "max residency", "copied", "GC elapsed", "total elapsed")
    rows = [
        [compiler, name, *(str(run.compare(benchmark, name, metric)) for metric in metrics)]
        for compiler in compilers_of(run)
        for benchmark in [benchmark_name(PREMISE, compiler)]
        for name in ("Word", "Int8", "Char")
    ]
    return Table(
        pd.DataFrame(rows, columns=["compiler", "type", *map(METRIC_WORDS.get, metrics)]),
        f"A list of small values in the stock runtime, against a list of Int ({run.origin})",
    )


def live_tables(run: Run) -> list[Table]:
    table = savings(run)
    table = table[table["high"] == settings_of(run).high]
    columns = ["workload", "stock"]
    parts = ("change", "saved", "predicted", "tables")
    columns += [f"{policy}: {part}" for policy in POLICIES for part in parts]
    return [
        Table(
            pd.DataFrame(
                [[name, *_live_cells(each)] for name, each in rows.groupby("workload", sort=False)],
                columns=columns,
            ),
            f"Live bytes on {compiler}, and what each policy saves ({run.origin})",
        )
        for compiler, rows in table.groupby("compiler", sort=False)
    ]


def _live_cells(found: pd.DataFrame) -> list[str]:
    cells = [format_bytes(found["stock_bytes"].iloc[0])]
    for row in found.set_index("policy").reindex(POLICIES).to_dict("records"):
        cells.append(format_change(1 - row["saved_bytes"] / row["stock_bytes"], AMOUNT))
        cells += [format_bytes(row[f"{name}_bytes"]) for name in ("saved", "predicted", "table")]
    return cells


def side_effects_table(run: Run) -> Table | Prose:
    caption = "A small value that is still in use, after a collection"
    return _probe_table(run, "side_effects", ["value", "question"], "answer", caption)


def profile_table(run: Run) -> Table | Prose:
    plan = profiling_build(run)
    if plan is None:
        return NOT_RUN
    rows = [
        [variant, *(run.median_text(plan.name, variant, each) for each in (LIVE, "profiled bytes"))]
        for variant in plan.variants
    ]
    return Table(
        pd.DataFrame(rows, columns=["variant", LIVE, "given to Word by -hy"]),
        f"A list of small Word in a profiling build, on {plan.factors['compiler']} ({run.origin})",
    )


def reach_table(run: Run) -> Table | Prose:
    caption = "Percent of small values shared, by collector"
    return _probe_table(run, "reach", ["case", "collections"], "shared_pct", caption)


def _probe_table(run: Run, kind: str, keys: list[str], answer: str, caption: str) -> Table | Prose:
    """A column per variant. Compilers share a cell where they agree."""
    seen = run.series(kind)
    if seen.empty:
        return NOT_RUN
    table: dict[tuple[str, ...], dict[str, str]] = {}
    for names, rows in seen.groupby([*keys, "variant"], sort=False):
        *key, variant = map(str, names)
        said = rows[answer].astype(str)
        text = said.iloc[0] if said.nunique() == 1 else "; ".join(said + " on " + rows["compiler"])
        table.setdefault(tuple(key), dict(zip(keys, key, strict=True)))[variant] = text
    return Table(pd.DataFrame(list(table.values())), f"{caption} ({run.origin})")
