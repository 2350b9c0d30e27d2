"""Which modules are slow to edit, and which imports make a module rebuild for a splice."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from labkit.commands.rebuilds.survey import Survey


def edit_costs(survey: Survey, commits: Mapping[str, int]) -> pd.DataFrame:
    """From the first build's times, the slowest first.

    `estimate_s` is for a change to both a module's interface and its code: itself, its importers
    and the modules with splices above it. `bound_s` is for everything above it.
    """
    graph, seconds = survey.graph, survey.modules["seconds"]
    times, splices = seconds[list(graph.order)].to_numpy(), survey.modules["splices"]
    has_splices = splices[list(graph.order)].to_numpy()
    rows = []
    for module in graph.order:
        mask = graph.mask_above(module).to_bytes(len(times) // 8 + 1, "little")
        above = (
            np.unpackbits(np.frombuffer(mask, np.uint8), count=len(times), bitorder="little") > 0
        )
        plain = [name for name in graph.importers[module] if name not in survey.splicing]
        estimate_s = times[above & has_splices].sum() + sum(map(seconds.__getitem__, plain))
        own_s = seconds[module]
        rows.append((module, int(above.sum()), own_s + estimate_s, own_s + times[above].sum()))
    table = pd.DataFrame(rows, columns=["module", "above", "estimate_s", "bound_s"])
    table["commits"] = [commits.get(survey.modules["file"][name], 0) for name in table["module"]]
    table["weighted_s"] = table["estimate_s"] * (table["commits"] if commits else 1)
    return table.sort_values("weighted_s", ascending=False, kind="stable", ignore_index=True)


def tying_imports(survey: Survey) -> pd.DataFrame:
    """Each import of a module with splices: how many modules it `ties` to those splices, and how
    many of them come `only` through it."""
    rows = []
    for module in sorted(survey.splicing):
        imports = survey.graph.imports[module]
        reached = [survey.graph.mask_with_below(name) for name in imports]
        once = twice = 0
        for mask in reached:
            once, twice = once | mask, twice | (once & mask)
        rows += [
            (module, name, mask.bit_count(), (mask & ~twice).bit_count())
            for name, mask in zip(imports, reached, strict=True)
        ]
    table = pd.DataFrame(rows, columns=["module", "imported", "ties", "only"])
    return table.sort_values(["only", "ties"], ascending=False, kind="stable", ignore_index=True)
