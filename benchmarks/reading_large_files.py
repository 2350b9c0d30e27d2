"""Read large generated files of each text format, and print the time, memory and output of each.

The targets are at most 4 times the file's size in memory, above that of reading a small file of
the same format, the same time for each megabyte at any size, and a summary in the terminal. Every
format is read at the smaller size, and the heap profile and the HLS table at ten times that too.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import labkit
from labkit.charts.text import aligned
from labkit.measure.process import Launcher, Usage
from labkit.units import format_bytes, format_seconds

MOST_MEMORY_RATIO = 4
SMALL_BYTES = 20_000
AT_BOTH_SIZES = ("hp", "hls-bench")

# Given the numbers of its records, it yields the file's text.
Writer = Callable[[Iterator[int]], Iterator[str]]


def heap_profile(numbers: Iterator[int]) -> Iterator[str]:
    empty = "BEGIN_SAMPLE {0}\nEND_SAMPLE {0}\n"
    yield 'JOB "server"\nDATE "today"\nSAMPLE_UNIT "seconds"\nVALUE_UNIT "bytes"\n'
    yield empty.format("0.0")
    time = "0.0"
    for n in numbers:
        time = f"{n / 10:.6f}"
        bands = "".join(f"main:Shop.Type{k}\t{24 * (n + k * k)}\n" for k in range(100))
        yield f"BEGIN_SAMPLE {time}\n{bands}END_SAMPLE {time}\n"
    yield empty.format(time)


def hls_table(numbers: Iterator[int]) -> Iterator[str]:
    yield (
        "version, name, success, samples, startup, setup, userT, delayedT, 1stBuildT, avgPerRespT, "
        "totalT, rulesBuilt, rulesChanged, rulesVisited, rulesTotal, ruleEdges, ghcRebuilds, "
        "maxResidency, allocatedBytes\n"
    )
    for n in numbers:
        yield (
            f"v{n % 4}, edit {n // 4}, True, 50, 2.05, 0.00, {n % 89}.25, 0.41, 9.12, 0.31, "
            f"{n % 97}.57, 212, 180, {n % 5000}, 9041, 51870, 51, {200 + n % 300}MB, 48212MB\n"
        )


def gc_log(numbers: Iterator[int]) -> Iterator[str]:
    for n in numbers:
        yield (
            f"  4194304 {n % 90000:9} {2**20 + n % 7**8:9}  0.001  0.001 {n / 100:8.3f} "
            f"{n / 100:8.3f}    0    0  (Gen:  {int(n % 50 == 0)})\n"
        )
    yield "9,000 bytes allocated in the heap\n1,000 bytes copied during GC\n"
    yield from (f"{phase} time 1.000s (1.000s elapsed)\n" for phase in ("MUT", "GC", "Total"))


def build_log(numbers: Iterator[int]) -> Iterator[str]:
    for n in numbers:
        files = f"src/Shop/M{n}.hs, dist/build/Shop/M{n}.o"
        yield f"[{n % 999 + 1} of 999] Compiling Shop.M{n} ( {files} ) [Shop.Price changed]\n"


def costs(numbers: Iterator[int], head: str, total_label: str) -> Iterator[str]:
    yield f"{head}cmd: ./shop\nevents: Ir\n"
    total = 0
    for n in numbers:
        lines = "".join(f"{line} {n % 1000 + 1}\n" for line in range(100, 110))
        yield f"fl=src/m{n % 100}.c\nfn=Shop_function{n}_info\n{lines}"
        total += 10 * (n % 1000 + 1)
    yield f"{total_label}: {total}\n"


def dhat(numbers: Iterator[int]) -> Iterator[str]:
    yield '{"dhatFileVersion":2\n,"mode":"heap","bklt":true\n,"cmd":"./shop"\n,"pps":\n ['
    site = '{{"tb":{0},"tbk":3,"tl":5120,"mb":64,"mbk":1,"gb":32,"gbk":1,"fs":[1,{1},{2}]}}\n'
    yield site.format(0, 2, 3)
    for n in numbers:
        yield " ," + site.format(n, n % 997, n % 991)
    frames = "\n ,".join(f'"0x{n:X}: function{n} (shop.c:{n})"' for n in range(1000))
    yield f' ]\n,"ftbl":\n [{frames}\n ]\n}}\n'


def hyperfine(numbers: Iterator[int]) -> Iterator[str]:
    yield '{\n  "results": [\n    {\n      "command": "./shop",\n      "times": [\n'
    for n in numbers:
        yield f"        0.00{n % 900_000_000 + 100_000_000},\n"
    yield "        0.001\n      ]\n    }\n  ]\n}\n"


def prof(numbers: Iterator[int]) -> Iterator[str]:
    yield "today Time and Allocation Profiling Report  (Final)\n\nshop +RTS -P -RTS\n\n"
    yield "total time  = 1.00 secs   (1000 ticks @ 1000 us, 1 processor)\n"
    yield "total alloc = 1,000 bytes  (excludes profiling overheads)\n\n"
    yield "COST CENTRE MODULE SRC no. entries %time %alloc %time %alloc ticks bytes\n\n"
    yield "MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0 1000 0\n"
    for n in numbers:
        centre = f"{' ' * (1 + n % 40)}price{n % 50_000}"
        source = f"src/Shop/M{n % 500}.hs:{n % 50_000}:1-40"
        yield f"{centre:52} Shop.M{n % 500:<6} {source:32} {n:7} 12 0.0 0.0 0.0 0.0 {n % 3} 64\n"


def prof_json(numbers: Iterator[int]) -> Iterator[str]:
    centre = '{{"id": {0}, "label": "price{0}", "module": "Shop", "src_loc": "Shop.hs:{0}:1-9"}}'
    yield '{"program": "shop", "total_time": 1.0, "total_ticks": 1000, "total_alloc": 1000,\n'
    yield f'"cost_centres": [{", ".join(map(centre.format, range(5000)))}],\n'
    stack = '{{"id": {0}, "entries": 12539232, "alloc": 199928, "ticks": {1}, "children": ['
    yield f'"profile": {stack.format(0, 0)}{stack.format(1, 1)}]}}'
    for n in numbers:
        yield f",{''.join(stack.format((n + k) % 5000, k % 3) for k in range(20))}{']}' * 20}\n"
    yield "]}}\n"


def criterion(numbers: Iterator[int]) -> Iterator[str]:
    yield "Name,Mean,MeanLB,MeanUB,Stddev,StddevLB,StddevUB\n"
    for n in numbers:
        yield f"shop/price/{n}{f',1.{n:016}e-7' * 6}\n"


WRITERS: dict[str, Writer] = {
    "hp": heap_profile,
    "hls-bench": hls_table,
    "rts-gclog": gc_log,
    "build-log": build_log,
    "cachegrind": lambda numbers: costs(numbers, "", "summary"),
    "callgrind": lambda numbers: costs(numbers, "# callgrind format\n", "totals"),
    "dhat": dhat,
    "hyperfine": hyperfine,
    "prof": prof,
    "prof-json": prof_json,
    "criterion": criterion,
}


def write(name: str, size_bytes: int, path: Path) -> None:
    written = 0

    def numbers() -> Iterator[int]:
        number = 0
        while written < size_bytes:
            yield number
            number += 1

    with path.open("w") as file:
        for text in WRITERS[name](numbers()):
            written += file.write(text)


def read(name: str, size_bytes: int, folder: Path) -> tuple[Usage, int]:
    """What `labkit read` used, and how many bytes it printed."""
    file, printed = folder / name, folder / "printed"
    write(name, size_bytes, file)
    with Launcher() as launcher:
        usage = launcher.run([sys.executable, "-m", "labkit", "read", file], stdout=printed)
    file.unlink()
    if "Incomplete" in printed.read_text():
        sys.exit(f"The {name} file was not read to its end.")
    return usage, printed.stat().st_size


def report_size_bytes(name: str, size_bytes: int, folder: Path) -> int:
    write(name, size_bytes, folder / name)
    with tempfile.TemporaryDirectory() as out:
        labkit.read([folder / name], out=out)
        return Path(out, "report.html").stat().st_size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help="read these at both sizes")
    parser.add_argument("--megabytes", type=int, default=50, help="the smaller size")
    parser.add_argument("--reports", action="store_true", help="also write the reports")
    options = parser.parse_args()
    if unknown := set(options.formats) - WRITERS.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(WRITERS)}")
    rows = [["format", "size", "elapsed", "CPU per MB", "peak RSS", "above small", "printed"]]
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.formats or WRITERS:
            small, _ = read(name, SMALL_BYTES, Path(scratch))
            for factor in (1, 10) if options.formats or name in AT_BOTH_SIZES else (1,):
                megabytes = factor * options.megabytes
                usage, printed_bytes = read(name, megabytes * 10**6, Path(scratch))
                ratios.append((usage.peak_rss_bytes - small.peak_rss_bytes) / (megabytes * 10**6))
                rows.append(
                    [
                        name,
                        f"{megabytes} MB",
                        format_seconds(usage.elapsed_s),
                        format_seconds((usage.cpu_s - small.cpu_s) / megabytes),
                        format_bytes(usage.peak_rss_bytes),
                        f"{ratios[-1]:.1f} times the file",
                        format_bytes(printed_bytes),
                    ]
                )
            if options.reports:
                size = format_bytes(report_size_bytes(name, megabytes * 10**6, Path(scratch)))
                print(f"The report of {megabytes} MB of {name} takes {size}.")
    print(aligned(rows))
    is_met = max(ratios) <= MOST_MEMORY_RATIO
    print(f"The target of {MOST_MEMORY_RATIO} times is {'met' if is_met else 'missed'}.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
