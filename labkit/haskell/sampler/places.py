"""What is at an address of one program or library."""

import re
from functools import cached_property

from labkit.haskell.info_tables import InfoTable
from labkit.haskell.sampler.call_sites import call_sites
from labkit.haskell.sampler.frames import GLUE, Frame, Role, Stack
from labkit.haskell.sampler.line_table import LineTable
from labkit.haskell.sampler.log import Loaded
from labkit.haskell.sampler.own_code import OwnCode, OwnFile
from labkit.haskell.sampler.plain_names import plain_name
from labkit.haskell.symbols import Symbols, haskell_name, z_decoded

# Ends the name of a library's local code, which has no symbol of its own.
NEAR = " (or near it)"

_POSITION = re.compile(r"(.+?):\(?(\d+)[:,].*")
_PRIMITIVE = re.compile(r"stg_(\w+zh)")
_NEIGHBOURS = 6
_FUNCTIONS, _THUNKS = range(8, 15), range(15, 23)  # as in the runtime's ClosureTypes.h
_RUNTIME_OBJECTS = {
    "ARR_WORDS": "byte arrays",
    "ARR_PTRS": "arrays",
    "MUT_VAR": "IORefs",
    "MVAR": "MVars",
    "TVAR": "TVars",
    "STACK": "stacks",
    "TSO": "threads",
    "BLACKHOLE": "evaluated thunks",
    "PAP": "partial applications",
    "sel_": "selector thunks",
    "ap_": "thunks",
}


class Places:
    """Addresses are the file's own. `tables` has what `-finfo-table-map` says of some."""

    def __init__(self, loaded: Loaded, own: OwnCode, *, is_program: bool) -> None:
        self.path = path = loaded.path
        self.tables = dict[int, InfoTable]()
        self._to_file_offset = loaded.file_offset - (loaded.start - loaded.base)
        self._sites: dict[int, dict[int, int]] = {}
        self._own, self._is_program = own, is_program
        self._symbols = Symbols(path)
        self._lines = LineTable(path) if is_program or path.name.startswith("libHS") else None

    def symbol_at(self, address: int) -> str:
        return self._symbols.covering(address)[0]

    def frames_at(self, address: int, *, is_frame: bool) -> Stack:
        """More than one where a function of the user's was inlined into another."""
        symbol, start = self._symbols.covering(address)
        site = self._call_site(address, start) if is_frame else address
        placed = [self._from_lines(site, start), self._from_tables(address)]
        # A local function may have the name of a top-level one, so its line is the better guide.
        if not (symbol.startswith("_") and any(placed)):
            placed.insert(0, self._from_symbol(symbol))
        return tuple(filter(None, placed)) or (self._unplaced(address, symbol),)

    def closures_at(self, address: int) -> tuple[str, Frame | None]:
        """What kind have this info pointer, and the code that makes them if that is known."""
        symbol, table = self.symbol_at(address), self.tables.get(address)
        named = haskell_name(symbol)
        if symbol.startswith("stg_"):
            kinds = (kind for mark, kind in _RUNTIME_OBJECTS.items() if mark in symbol)
            return next(kinds, "the runtime's objects"), None
        if named and symbol.endswith("_con_info"):
            kind = "list cells" if named[1] == ":" else f"{named[1]} constructors"
            return kind, self._from_tables(address)
        kind = "thunks or functions"
        if table and table.closure_type in (*_THUNKS, *_FUNCTIONS):
            kind = "thunks" if table.closure_type in _THUNKS else "functions"
        return kind, self.frames_at(address, is_frame=False)[-1]

    def _call_site(self, address: int, start: int) -> int:
        if not self._lines or not self._lines.at(address, start):
            return address
        if start not in self._sites:
            procedure = range(start, self._symbols.next_address(address))
            self._sites[start] = call_sites(self.path, procedure, start + self._to_file_offset)
        return self._sites[start].get(address, address)

    def _from_lines(self, address: int, start: int) -> Frame | None:
        place = self._lines.at(address, start) if self._lines else None
        return self._own.frame_at(*place) if place else None

    def _from_tables(self, address: int) -> Frame | None:
        """For a return address this is the call, where the table of lines has only its function."""
        table = self.tables.get(address)
        position = _POSITION.fullmatch(table.source) if table else None
        if not position or not self._lines:
            return None
        return self._own.frame_at(self._lines.whole_path(position[1]), int(position[2]))

    @cached_property
    def _own_modules(self) -> dict[str, OwnFile]:
        files = map(self._own.file, self._lines.files if self._lines else [])
        return {file.module: file for file in files if file}

    def _from_symbol(self, symbol: str) -> Frame | None:
        """The user's definition that it is named after."""
        module, name = haskell_name(symbol) or ("", "")
        file = self._own_modules.get(module)
        line = file.definitions.line_of(plain_name(name) or name) if file else None
        return file.frame_at(line) if file and line else None

    def _unplaced(self, address: int, symbol: str) -> Frame:
        if primitive := _PRIMITIVE.fullmatch(symbol):
            return Frame(z_decoded(primitive[1]), Role.RUNTIME)
        if symbol.startswith(("stg_", "__stg_")):
            return GLUE
        if symbol and not haskell_name(symbol):
            return Frame(symbol, Role.FOREIGN)
        neighbours = self._symbols.following(address, _NEIGHBOURS)
        for candidate in [symbol, *neighbours] if symbol else neighbours:
            named = haskell_name(candidate)
            if not named or candidate.endswith("_con_info"):
                break
            if frame := self._haskell_frame(candidate, *named, is_exact=candidate == symbol):
                return frame
        if named := haskell_name(symbol or "".join(neighbours[:1])):
            return Frame(f"local code in {named[0]}", Role.LIBRARY)
        is_haskell = self._is_program or self.path.name.startswith("libHS")
        return Frame(f"code in {self.path.name}", Role.LIBRARY if is_haskell else Role.FOREIGN)

    def _haskell_frame(
        self, symbol: str, module: str, name: str, *, is_exact: bool
    ) -> Frame | None:
        """Local code is named after the next function, which most often is the one that uses it."""
        if not (plain := plain_name(name)):
            return None
        if name.removeprefix("$w").startswith("$s"):
            return Frame(f"{plain} (specialised in {module})", Role.LIBRARY)
        # With no lines to go by, code of no package is the user's.
        is_own = not self._lines and z_decoded(symbol).startswith(f"{module}_")
        label = f"{module}.{plain}" if is_exact else f"{module}.{plain}{NEAR}"
        return Frame(label, Role.OWN if is_own else Role.LIBRARY)
