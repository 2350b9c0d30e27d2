"""The source line of each instruction, from the table that `-g` puts in a program."""

import bisect
import os
import re
import subprocess
from pathlib import Path

from labkit.haskell.symbols import binary_tool

# A heading names the file of the rows below it. A row with no line ends a stretch of code.
_HEADING_OR_ROW = re.compile(
    r"^(?:CU: )?(.+):(?:\[\+\+\])?$| (\d+|-) +0x([0-9a-f]+)(?: +\d+)?(?: +x)? *$", re.M
)
_UNIT = re.compile(r"DW_AT_name +: (.+)\n.*Haskell.*\n.*\n.*DW_AT_comp_dir +: (.+)")


class LineTable:
    def __init__(self, program: Path) -> None:
        units = _UNIT.findall(_dumped(program, "--debug-dump=info", "--dwarf-depth=1"))
        self._folders = {os.path.normpath(file): folder for file, folder in units}
        self._rows: list[tuple[int, int, str]] = []
        file = ""
        dump = _dumped(program, "--debug-dump=decodedline") if units else ""
        for heading, line, address in _HEADING_OR_ROW.findall(dump):
            if heading:
                file = self.whole_path(heading)
            else:
                self._rows.append((int(address, 16), 0 if line == "-" else int(line), file))
        self._rows.sort(key=lambda row: (row[0], row[1] > 0))

    def __bool__(self) -> bool:
        """Whether any Haskell in it has lines."""
        return bool(self._rows)

    def at(self, address: int, start: int) -> tuple[str, int] | None:
        """`start` is its procedure's. One with no row must not get the line of the one before."""
        place = bisect.bisect_right(self._rows, address, key=lambda row: row[0])
        if not place:
            return None
        row_address, line, file = self._rows[place - 1]
        return (file, line) if line and row_address >= start else None

    @property
    def files(self) -> list[str]:
        """Of each Haskell module that has lines."""
        return list(map(self.whole_path, self._folders))

    def whole_path(self, file: str) -> str:
        """GHC names a file from the folder of its package."""
        return os.path.normpath(os.path.join(self._folders.get(os.path.normpath(file), ""), file))


def _dumped(program: Path, *options: str) -> str:
    argv = [binary_tool("readelf"), "--wide", *options, str(program)]
    environment = os.environ | {"LC_ALL": "C", "DEBUGINFOD_URLS": ""}
    return os.fsdecode(subprocess.run(argv, capture_output=True, env=environment).stdout)
