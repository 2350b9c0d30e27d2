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
_SYMBOL = re.compile(r"(?:[^_]+_)?([A-Z][^_]*)_([^_]+)(?:_\w*?)?_(?:info|entry|slow|ret)")


def _decoded(name: str) -> str:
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
    return (_decoded(found[1]), _decoded(found[2])) if found else None


class Symbols:
    """Those of a statically linked program. One that was stripped has none."""

    def __init__(self, program: Path) -> None:
        nm = shutil.which("nm") or gcc_tool("nm")
        listed = subprocess.run([nm, "-n", "--defined-only", program], capture_output=True).stdout
        found = re.findall(rb"^([0-9a-f]+) [Tt] (\w+)$", listed, re.M)
        self._addresses = [int(address, 16) for address, _ in found]
        self._names: list[str] = [name.decode() for _, name in found]

    def around(self, info_table: str) -> str:
        """The symbol of an info table, or else the nearest one, which is of the same module."""
        if not re.fullmatch(r"0x[0-9a-f]+", info_table):
            return ""
        address = int(info_table, 16) + _INFO_TABLE_BYTES
        place = bisect.bisect_left(self._addresses, address)
        if place == len(self._addresses) or self._addresses[place] - address > _FARTHEST_BYTES:
            return ""
        return self._names[place]
