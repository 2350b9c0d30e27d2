"""The lines in which `ghc --make`, and so Cabal and Stack, say what they compile and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from labkit.formats.columns import Tables, Texts
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text
from labkit.formats.views import Listing, View, only_the_first, shortened
from labkit.units import counted

_START = re.compile(r"\[ *(\d{1,6}) of \d{1,6}\] (Compiling|Skipping) +([\w.']+(?:\[boot\])?)")
# With several units, one follows the files with no space between, or the module where
# -fhide-source-paths leaves the files out. A reason follows a space, and may hold brackets.
_REST = re.compile(
    r"(?:\[([^\] ]++)\])?(?: *+\( (?>(.+?), )(.+?) \)(?:\[([^\] ]++)\])?)?(?: ++\[(.+)\])?"
)
# GHC names a file of compiled code only when a splice has run it.
_LOADED_CODE = re.compile(r"\.(?:so|a|dylib|dll|o|dyn_o|p_o) changed$")
_COMPONENT = re.compile(
    r"\bBuilding ((?:\w+ )?(?:library|executable|suite|benchmark)\b.{0,200}?)\.{2,3}$"
)
# Stack and nix start a line with the package that it is about. GHCi's prompt looks the same.
_SPEAKER = re.compile(r"(?<!\S)(?!ghci|Prelude)([A-Za-z0-9][\w.+-]{0,80}+) *+> *+$")
# Cabal builds components side by side, and only the object's path says whose a line is.
_CABAL_OBJECT = re.compile(
    r"/ghc-[\d.]++/([^/]{1,100}+)/(?:([lxtbf])/([^/]{1,100}+)/)?(?:(?:no)?opt/)?build/"
)
_CABAL_KINDS = {
    "l": "library",
    "x": "executable",
    "t": "test suite",
    "b": "benchmark",
    "f": "foreign library",
}
_CABAL_PLAN = re.compile(r"the following (?:will|would) be built")
_CABAL_REASON = re.compile(
    r"(?:^| )- ([\w-]+-\d[\w.-]*+)(?: \(((?:f?lib|exe|test|bench)\b[^()]*+)\))?[^()]*+\((.+)\)$"
)
_STACK_REASON = re.compile(r"(?<!\S)([\w.-]++): unregistering \((.+?)\)?$")
_WAYS = {"p_o": "profiled", "p_dyn_o": "profiled", "dyn_o": "dynamic"}
_MOST_PRINTED, _MOST_UNFOLDED, _MOST_KEPT = 200, 30, 5000
_LONGEST_LINE = 5000


class Progress(NamedTuple):
    """`reason` is empty where GHC gives none: in a first build, and before 9.4 for an edit.

    `unit` is empty unless GHC is building several at once. `output` is the first file written.
    """

    number: int
    is_compiled: bool
    module: str
    file: str
    reason: str
    is_whole: bool
    unit: str = ""
    output: str = ""


def progress_of(line: str) -> Progress | None:
    if " of " not in line or not (start := _START.search(line[:_LONGEST_LINE])):
        return None
    rest = _REST.fullmatch(line[start.end() : _LONGEST_LINE].rstrip())
    is_whole = bool(rest) and line.count("[", start.end()) == line.count("]", start.end())
    early_unit, file, outputs, unit, reason = rest.groups("") if rest and is_whole else [""] * 5
    return Progress(
        number=int(start[1]),
        is_compiled=start[2] == "Compiling",
        module=start[3],
        file=file,
        reason=reason,
        is_whole=is_whole,
        unit=unit or early_unit,
        output=outputs.partition(", ")[0],
    )


def is_for_splices(reason: str) -> bool:
    if reason.startswith("Splice input "):  # as the splice plugin words it
        return True
    return reason == "TH" or "[TH]" in reason or bool(_LOADED_CODE.search(reason))


class _Log:
    def __init__(self) -> None:
        self.modules = {name: Texts() for name in ("module", "reason", "file", "component", "way")}
        self.packages = {name: Texts() for name in ("package", "component", "reason")}
        self.started: dict[str, str] = {}  # by the package that lines start with, if any
        self.is_in_plan = False

    def add_module(self, found: Progress, line: str) -> None:
        speaker = _speaker(line, line.rfind("[", 0, line.find("] Compiling")))
        started = self.started.get(speaker, speaker)
        component = found.unit or _component_of(found.output, started)
        way = _WAYS.get(found.output.rpartition(".")[2], "plain") if found.output else ""
        cells = (found.module, found.reason, found.file, component, way)
        for column, cell in zip(self.modules.values(), cells, strict=True):
            column.append(cell)

    def take_other(self, line: str) -> bool:
        """Whether the line gives a reason for building a package."""
        if "Building " in line and (started := _COMPONENT.search(line)):
            self.started[_speaker(line, started.start())] = started[1]
        cells = None
        if self.is_in_plan and (planned := _CABAL_REASON.search(line)):
            cells = planned.groups("")
        elif "unregistering" in line and (stated := _STACK_REASON.search(line)):
            cells = (stated[1], "", stated[2])
        elif line:
            is_listed = self.is_in_plan and "- " in line
            self.is_in_plan = is_listed or ("be built" in line and bool(_CABAL_PLAN.search(line)))
        for column, cell in zip(self.packages.values(), cells or (), strict=False):
            column.append(cell)
        return bool(cells)


def _speaker(line: str, end: int) -> str:
    found = _SPEAKER.search(line, 0, end) if end > 0 else None
    return found[1] if found else ""


def _component_of(output: str, started: str) -> str:
    if not (found := _CABAL_OBJECT.search(output)):
        return started
    package, kind, name = found.groups()
    if kind:
        return f"{_CABAL_KINDS[kind]} '{name}' for {package}"
    # A package that is built whole keeps all its components in one folder.
    if "-tmp/" in output[found.end() :]:
        return started if started.endswith(f" for {package}") else package
    return f"library for {package}"


def read_build_log(text: Text) -> Iterator[Reading]:
    """One reading for the whole text. It has no times, since GHC prints none."""
    log, damage, first_line = _Log(), "", 0
    for number, line in text.lines(keeps_margins=True):
        if (found := progress_of(line)) and found.is_compiled:
            first_line = first_line or number
            # With no end to its line, a name may be cut, or have lost its reason.
            if found.is_whole and (number != text.unended_line or line.endswith(("]", ")"))):
                log.add_module(found, line)
            else:
                damage = damage or f"is cut or damaged at line {number}"
        elif log.take_other(line[:_LONGEST_LINE]):
            first_line = first_line or number
    if tables := Tables(rebuilt=log.modules, packages=log.packages):
        figures: dict[str, float] = {"rows": tables.length("rebuilt")}
        if "packages" in tables:
            figures["package_reasons"] = tables.length("packages")
        yield Reading("build-log", figures, tables, damage, first_line)


def _is_first_build(reading: Reading) -> bool:
    """Beside the statistics of a compiler, the lines of its first build are only its output."""
    tables = reading.tables
    if "rebuilt" in tables and any(tables.columns("rebuilt")["reason"]):
        return False
    reasons = tables.columns("packages")["reason"] if "packages" in tables else ()
    return all(reason.startswith(("first run", "requires ")) for reason in reasons)


def _show(reading: Reading) -> list[View]:
    views: list[View] = []
    if packages := reading.tables.records("packages", _MOST_KEPT):
        count = int(reading.figures["package_reasons"])
        views.append(
            _listing(packages, ["package", "component", "reason"], count, "Why packages were built")
        )
    if modules := reading.tables.records("rebuilt", _MOST_KEPT):
        count = int(reading.figures["rows"])
        names = ["module", "reason", "component"]
        if len({row.get("way") for row in modules}) > 1:
            names.append("way")
        for row in modules:
            row["reason"] = row["reason"] or "(none given)"
        views.append(_listing(modules, names, count, f"{counted(count, 'module')} compiled"))
    return views


def _listing(rows: list[dict[str, str]], names: list[str], count: int, caption: str) -> Listing:
    names = [name for name in names if any(row[name] for row in rows)]
    cells = [[shortened(row[name], 160) for name in names] for row in rows]
    notes = only_the_first(len(rows), count, "rows")
    return Listing(
        names, cells, caption, notes, folded=len(rows) > _MOST_UNFOLDED, printed=_MOST_PRINTED
    )


FORMATS = [
    TextFormat(
        "build-log",
        "build log",
        marks=["Compiling", "unregistering", " be built"],
        read=read_build_log,
        is_incidental=_is_first_build,
        show=_show,
        kept={"rebuilt": _MOST_KEPT, "packages": _MOST_KEPT},
        listed=["rebuilt", "packages"],
        is_diagnosed=True,
    )
]
