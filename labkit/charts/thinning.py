"""Shorten a long series without losing its shape."""

import numpy as np
import pandas as pd


def thin(table: pd.DataFrame, column: str, most_rows: int) -> pd.DataFrame:
    """At most `most_rows` rows, in order: the ends, and each stretch's highest and lowest."""
    if len(table) <= most_rows:
        return table
    stretches = max((most_rows - 2) // 2, 1)
    values = table[column].reset_index(drop=True)
    grouped = values.groupby(np.arange(len(table)) * stretches // len(table))
    return table.iloc[sorted({0, len(table) - 1, *grouped.idxmin(), *grouped.idxmax()})]


def thin_each(table: pd.DataFrame, by: list[str], column: str, most_rows: int) -> pd.DataFrame:
    """`thin` for several series in one table, which share `most_rows` between them."""
    if len(table) <= most_rows:
        return table
    groups = [group for _, group in table.groupby(by, sort=False)]
    return pd.concat(thin(group, column, most_rows // len(groups)) for group in groups)
