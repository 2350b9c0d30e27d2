"""What comes with labkit: the studies' own figures, and our runs on others' programs."""

from functools import cache

import pandas as pd

from labkit.files import bundled
from labkit.measure.records import MANIFEST
from labkit.measure.run import Run

_BYTES_IN = {"MiB": 2**20, "GiB": 2**30}


@cache
def runs_on_public_programs(study: str) -> list[Run]:
    """Each is a run with `source` set."""
    manifests = (bundled("data") / "public_programs" / study).glob(f"*/{MANIFEST}")
    return [Run(path.parent) for path in sorted(manifests)]


def load_published(name: str) -> pd.DataFrame:
    """`data/published/NAME.csv` as a table like `results.csv`, of one round."""
    table = pd.read_csv(bundled("data") / "published" / f"{name}.csv")
    table["value"] = table["value"] * table["unit"].map(_BYTES_IN).fillna(1)
    table["unit"] = table["unit"].replace(dict.fromkeys(_BYTES_IN, "bytes"))
    table["round"] = 1
    leading = ["benchmark", "variant", "round", "metric", "value", "unit"]
    return table[leading + [column for column in table if column not in leading]]
