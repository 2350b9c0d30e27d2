"""The `.hp` file that `+RTS -h` writes."""

import pandas as pd

_COLUMNS = {"sample": "int64", "mut_cpu_s": "float64", "band": "str", "live_bytes": "int64"}


def read_heap_profile(text: str) -> pd.DataFrame:
    """A row per sample and band. A sample that the file does not end is left out."""
    rows: list[tuple[int, float, str, int]] = []
    bands: dict[str, int] = {}
    samples = 0
    for line in text.split("\n"):
        band, tab, size = line.rpartition("\t")
        if tab and size.isdecimal():
            bands[band] = bands.get(band, 0) + int(size)  # a band can repeat within a sample
        elif line.startswith("BEGIN_SAMPLE "):
            time_s, bands = float(line.removeprefix("BEGIN_SAMPLE ") or "nan"), {}
        elif line.startswith("END_SAMPLE") and bands:
            rows += [(samples, time_s, *pair) for pair in bands.items()]
            samples += 1
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
