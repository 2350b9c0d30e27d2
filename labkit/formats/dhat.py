"""The file that `valgrind --tool=dhat` writes."""

import json

import pandas as pd


def read_dhat(text: str) -> pd.DataFrame:
    """A row per allocation site. `stack` has a line per frame, innermost first, and `peak_bytes`
    is what the site held when the whole heap was largest."""
    profile = json.loads(text)
    frames = profile["ftbl"]
    rows = [
        ("\n".join(frames[frame] for frame in site["fs"]), site["tbk"], site["tb"], site["gb"])
        for site in profile["pps"]
    ]
    return pd.DataFrame(rows, columns=["stack", "blocks", "allocated_bytes", "peak_bytes"])
