"""Where a Haskell procedure makes its calls.

A return address is no guide to that, since the code that follows a call may be anywhere, and of
another line. The instruction that stores the return address is.
"""

import re
from pathlib import Path
from typing import NamedTuple

# movq $address, offset(%rbp). Code that can be loaded anywhere has none.
_STORE = re.compile(rb"\x48\xc7(?:\x45.|\x85....)(....)", re.S)
_MOST_BYTES = 2**20


class Call(NamedTuple):
    site: int
    returns_to: int


def calls_in(program: Path, procedure: range, file_offset: int) -> list[Call]:
    """In the order of their sites. `file_offset` is that of the procedure's start."""
    with program.open("rb") as file:
        file.seek(file_offset)
        code = file.read(min(len(procedure), _MOST_BYTES))
    stores = (
        Call(procedure.start + found.start(), int.from_bytes(found[1], "little"))
        for found in _STORE.finditer(code)
    )
    return [call for call in stores if call.returns_to in procedure and call.returns_to % 8 == 0]
