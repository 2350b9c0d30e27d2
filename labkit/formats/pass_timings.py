"""What GHC says each of its passes took, under `-ddump-timings` or `-v2`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from labkit.formats.columns import Tables
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text
from labkit.formats.views import Bars, Listing, View, only_the_first, shortened
from labkit.units import format_bytes, format_seconds

CHECKING, SPLICES, SIMPLIFIER = "type checking", "splices", "simplifier"
CODE_GENERATION, OTHER = "code generation", "other"
PHASES = (CHECKING, SPLICES, SIMPLIFIER, CODE_GENERATION, OTHER)
CAVEAT = (
    "GHC times the compiling of a splice, but not its running: that counts as type checking, as "
    "do renaming and most of the loading of a splice's libraries. The simplifier stands for every "
    "pass over Core. Times are GHC's own CPU time, with garbage collection, and without the "
    "assembler's or the linker's. Under -j, each includes the work of other threads."
)

_DUMPED = re.compile(r"(.+): +alloc=(-?\d{1,18}) +time=(-?\d{1,12}\.\d{3})")
_VERBOSE = re.compile(
    r"(?:!!! )?(.+): finished in (-?[\d.]+) milliseconds, allocated (-?[\d.]+) megabytes"
)
_SUBJECT = re.compile(r"(.+?) \[(.+)\]")
_INTERACTIVE = re.compile(r"Ghci\w+")
_TYPE_CHECKER = "Renamer/typechecker"
_PHASE_STARTS = {
    CHECKING: (_TYPE_CHECKER, "ConsistencyCheck"),
    CODE_GENERATION: ("CorePrep", "CoreToStg", "CodeGen", "ByteCodeGen", "GHC.StgToByteCode"),
    OTHER: ("Parser", "Desugar", "WriteIface", "LatePlugins", "Haddock"),
}
_LONGEST_LINE, _MOST_LISTED, _MOST_MODULES = 2000, 20, 5000


class Pass(NamedTuple):
    """`module` is empty for work that is no one module's."""

    name: str
    module: str
    phase: str
    cpu_s: float
    allocated_bytes: int


def pass_of(line: str) -> Pass | None:
    if len(line) > _LONGEST_LINE:
        return None
    if found := _DUMPED.fullmatch(line):
        allocated_bytes, time_ms = int(found[2]), float(found[3])
    elif found := _VERBOSE.fullmatch(line):
        allocated_bytes, time_ms = round(float(found[3]) * 2**20), float(found[2])
    else:
        return None
    about = _SUBJECT.fullmatch(found[1])
    name, subject = about.groups() if about else (found[1], "")
    if "OverSatApps" in name:  # its settings follow its name, and may take several lines
        name = "Float out"
    phase = _phase(name, subject)
    module = "" if phase == SPLICES or name == "WriteIface" else subject
    return Pass(name, module, phase, time_ms / 1000, allocated_bytes)


def _phase(name: str, subject: str) -> str:
    if subject == "expr":
        return SPLICES
    named = (phase for phase, starts in _PHASE_STARTS.items() if name.startswith(starts))
    return next(named, SIMPLIFIER if subject else OTHER)


def own_costs(passes: Iterable[Pass]) -> Iterator[Pass]:
    """Splices are compiled within the type checker, whose line follows theirs and counts them."""
    inner: list[Pass] = []
    for each in passes:
        # Before it runs a splice, GHC may call the linker on the code that it loads.
        may_be_inner = _INTERACTIVE.fullmatch(each.module) or each.name.startswith("systool:")
        if each.phase == SPLICES or (inner and may_be_inner):
            inner.append(each._replace(phase=SPLICES, module=""))
        elif each.name == _TYPE_CHECKER:
            yield from (splice._replace(module=each.module) for splice in inner)
            cpu_s = each.cpu_s - sum(splice.cpu_s for splice in inner)
            allocated = each.allocated_bytes - sum(splice.allocated_bytes for splice in inner)
            yield each._replace(cpu_s=max(cpu_s, 0), allocated_bytes=max(allocated, 0))
            inner = []
        else:
            yield each
    yield from inner


class _Sums:
    def __init__(self) -> None:
        self.cpu_s: dict[tuple[str, str], float] = {}
        self.allocated_bytes: Counter[str] = Counter()

    def add(self, name: str, each: Pass) -> None:
        self.cpu_s[name, each.phase] = self.cpu_s.get((name, each.phase), 0) + each.cpu_s
        self.allocated_bytes[name] += each.allocated_bytes

    def slowest_first(self, column: str) -> dict[str, list[object]]:
        times = {
            name: [self.cpu_s.get((name, phase), 0.0) for phase in PHASES]
            for name in self.allocated_bytes
        }
        names = sorted(times, key=lambda name: -sum(times[name]))
        return {
            column: list(names),
            "cpu_s": [sum(times[name]) for name in names],
            "allocated_bytes": [self.allocated_bytes[name] for name in names],
            **{phase: [times[name][place] for name in names] for place, phase in enumerate(PHASES)},
        }


def read_timings(text: Text) -> Iterator[Reading]:
    """One reading for the whole text, so that a project's files can be joined with `cat`."""
    found_at: list[int] = []
    damaged_at: list[int] = []

    def stated() -> Iterator[Pass]:
        for number, line in text.lines():
            if " alloc=" not in line:
                continue
            if found := pass_of(line):
                found_at.append(number)
                yield found
            else:
                damaged_at.append(number)

    modules, passes = _Sums(), _Sums()
    for each in own_costs(stated()):
        passes.add(f"{each.name} (splices)" if each.phase == SPLICES else each.name, each)
        if each.module:
            modules.add(each.module, each)
    if found_at:
        figures = {
            "rows": len(found_at),
            "module_count": len(modules.allocated_bytes),
            "passes_cpu_s": sum(passes.cpu_s.values()),
            "passes_allocated_bytes": passes.allocated_bytes.total(),
        }
        tables = Tables(
            modules=modules.slowest_first("module"), passes=passes.slowest_first("pass")
        )
        damage = f"is cut or damaged at line {damaged_at[0]}" if damaged_at else ""
        yield Reading("timings", figures, tables, damage, found_at[0])


def _show(reading: Reading) -> list[View]:
    views: list[View] = []
    if modules := reading.tables.records("modules", _MOST_MODULES):
        rows = [
            [
                shortened(row["module"]),
                *(format_seconds(row[column]) for column in ("cpu_s", *PHASES)),
                format_bytes(row["allocated_bytes"]),
            ]
            for row in modules
        ]
        notes = only_the_first(len(rows), reading.figures["module_count"], "modules")
        columns = ["module", "CPU", *PHASES, "allocated"]
        views.append(
            Listing(columns, rows, "The slowest modules", [*notes, CAVEAT], printed=_MOST_LISTED)
        )
    passes = reading.tables.records("passes", _MOST_LISTED)
    rows = [
        [shortened(row["pass"]), format_seconds(row["cpu_s"]), format_bytes(row["allocated_bytes"])]
        for row in passes
    ]
    bars = [(shortened(row["pass"]), row["cpu_s"]) for row in passes]
    return [
        *views,
        Bars("CPU time by pass", "s", bars),
        Listing(["pass", "CPU", "allocated"], rows, "The slowest passes"),
    ]


FORMATS = [
    TextFormat(
        "timings",
        "GHC's pass timings",
        marks=[" alloc="],
        read=read_timings,
        show=_show,
        kept={"modules": _MOST_MODULES, "passes": _MOST_LISTED},
        listed=["modules", "passes"],
        figure_names={
            "module_count": "modules",
            "passes_cpu_s": "CPU in passes",
            "passes_allocated_bytes": "allocated in passes",
        },
    )
]
