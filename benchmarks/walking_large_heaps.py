"""What one snapshot of a large heap costs, and how large the report is."""

import argparse
import tempfile
from pathlib import Path

import labkit
from labkit.charts.text import aligned
from labkit.commands.profile.series import series_of
from labkit.units import format_bytes, format_seconds

PROGRAM = Path(__file__).with_name("large_heap") / "Main.hs"
GIB = 2**30


def measured(mebibytes: int, ghc: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        out, arguments = Path(scratch, "run"), [str(mebibytes)]
        labkit.profile(
            PROGRAM, arguments=arguments, only="heap", ghc=ghc, stop_after_s=900, out=out
        )
        moments = series_of(labkit.Run(out), "heap", "moments")
        report_bytes = (out / "report.html").stat().st_size
    peak = moments.nlargest(1, "live_bytes").iloc[0]
    exact = moments[moments["runtime_bytes"] > 0].nlargest(1, "live_bytes").iloc[0]
    return [
        format_bytes(peak["live_bytes"]),
        format_seconds(peak["cost_s"]),
        format_seconds(peak["cost_s"] * GIB / peak["live_bytes"]),
        f"{peak['cost_bytes'] / peak['live_bytes']:.2f}",
        format_seconds(moments["cost_s"].sum()),
        f"{exact['live_bytes'] - exact['runtime_bytes']:+,} B",
        format_bytes(report_bytes),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[400, 1024, 4096], metavar="MIB")
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    given = parser.parse_args()
    head = ["heap", "snapshot", "per GiB", "memory over heap", "all snapshots", "error", "report"]
    print(aligned([head, *(measured(size, given.ghc) for size in given.sizes)]))


if __name__ == "__main__":
    main()
