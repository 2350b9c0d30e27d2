"""The studies' own figures, in the shape and units of measured ones."""

import pandas as pd

from labkit.files import bundled

_BYTES_IN = {"MiB": 2**20, "GiB": 2**30}


def load_published(name: str) -> pd.DataFrame:
    """`data/published/NAME.csv` as a table like `results.csv`, of one round."""
    table = pd.read_csv(bundled("data") / "published" / f"{name}.csv")
    table["value"] = table["value"] * table["unit"].map(_BYTES_IN).fillna(1)
    table["unit"] = table["unit"].replace(dict.fromkeys(_BYTES_IN, "bytes"))
    table["round"] = 1
    leading = ["benchmark", "variant", "round", "metric", "value", "unit"]
    return table[leading + [column for column in table if column not in leading]]
