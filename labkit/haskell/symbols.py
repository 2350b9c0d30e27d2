"""Names for what has no source position, from the symbols that GHC gives its code."""

import bisect
import re
import shutil
import subprocess
from pathlib import Path

from labkit.toolchains.native import gcc_tool

# A census names an info table, and its symbol is at the code that follows it.
_INFO_TABLE_BYTES = 16
_FARTHEST_BYTES = 2**20
_LOWER = dict(zip("abcdeghilmnpqrstuvz", "&|^$=>#.<-!+'\\/*_%z", strict=True))
_UPPER = dict(zip("LRMNCZ", "()[]:Z", strict=True))
_CODE = re.compile(r"z(0?[0-9a-f]+)U|z([a-z])|Z(\d+)T|Z([A-Z])")
# With -fexpose-internal-symbols, local code has a symbol that starts with an underscore.
_SYMBOL = re.compile(r"_?(?:[^_]+_)?([A-Z][^_]*)_([^_]+)(?:_\w*?)?_(?:info|entry|slow|ret)")


def z_decoded(name: str) -> str:
    """Undo GHC's Z-encoding."""

    def plain(code: re.Match[str]) -> str:
        number, lower, arity, upper = code.groups()
        if number:
            return chr(int(number, 16))
        if arity:
            return f"({',' * max(int(arity) - 1, 0)})"
        return _LOWER.get(lower) or _UPPER.get(upper) or code[0]

    return _CODE.sub(plain, name)


def haskell_name(symbol: str) -> tuple[str, str] | None:
    """Its module and its name, or None for a symbol of C or of the runtime."""
    found = None if symbol.startswith("stg_") else _SYMBOL.fullmatch(symbol)
    return (z_decoded(found[1]), z_decoded(found[2])) if found else None


class Symbols:
    """Those of a program or a shared library. One that was stripped has only what it exports."""

    def __init__(self, program: Path) -> None:
        found = _listed(program) or _listed(program, "--dynamic")
        self._addresses = [int(address, 16) for address, _, _ in found]
        self._sizes = [int(size or "0", 16) for _, size, _ in found]
        self._names = [name for _, _, name in found]

    def nearest(self, address: int) -> tuple[str, bool]:
        """The symbol of an info pointer, and whether it is its own.

        Local code has none. It gets the next, since GHC puts it before the function that uses it.
        """
        symbol, start = self.covering(address)
        if symbol.endswith("_entry") and start < address:  # it is at the start of the info table
            return symbol, True
        place = bisect.bisect_left(self._addresses, address)
        if place == len(self._addresses) or self._addresses[place] - address > _FARTHEST_BYTES:
            return "", False
        return self._names[place], self._addresses[place] == address

    def covering(self, address: int) -> tuple[str, int]:
        """The symbol whose code has that address, and its start. Code between symbols has none."""
        place = bisect.bisect_right(self._addresses, address) - 1
        if place < 0:
            return "", 0
        start, size = self._addresses[place], self._sizes[place]
        is_inside = address < start + size or not size
        return (self._names[place], start) if is_inside else ("", start + size)

    def next_address(self, address: int) -> int:
        """That of the first symbol after it, or its own at the end."""
        place = bisect.bisect_right(self._addresses, address)
        return self._addresses[place] if place < len(self._addresses) else address

    def following(self, address: int, most: int) -> list[str]:
        place = bisect.bisect_right(self._addresses, address)
        return self._names[place : place + most]

    def around(self, info_table: str) -> str:
        """The nearest symbol to an info table, as a heap census names it."""
        if not re.fullmatch(r"0x[0-9a-f]+", info_table):
            return ""
        return self.nearest(int(info_table, 16) + _INFO_TABLE_BYTES)[0]


def _listed(program: Path, *options: str) -> list[tuple[str, str, str]]:
    """The address, size and name of each symbol of code."""
    argv = [binary_tool("nm"), "--numeric-sort", "--print-size", "--defined-only", *options]
    listed = subprocess.run([*argv, program], capture_output=True).stdout.decode(errors="replace")
    return re.findall(r"^([0-9a-f]+) (?:([0-9a-f]+) )?[TtWi] (\w+)[\w.@]*$", listed, re.M)


def binary_tool(name: str) -> str:
    """The system's, such as `nm`, or else the pinned one."""
    return shutil.which(name) or str(gcc_tool(name))
