"""The file that `valgrind --tool=cachegrind` writes."""

from collections import Counter

import pandas as pd


def read_cachegrind(text: str) -> pd.DataFrame:
    """A row per function, largest first: `function, instructions`, summed over files and lines."""
    totals: Counter[str] = Counter()
    function, column = "", 1
    for line in text.split("\n"):
        if line[:1].isdigit():
            counts = line.split()[column : column + 1]  # trailing zeros may be left out
            totals[function] += sum(int(count) for count in counts if count != ".")
        elif line.startswith("fn="):
            function = line.removeprefix("fn=")
        elif line.startswith("events:"):
            column = line.split().index("Ir")
    columns = {"function": "str", "instructions": "int64"}
    return pd.DataFrame(totals.most_common(), columns=list(columns)).astype(columns)
