"""Where a Haskell procedure makes its calls.

A return address is no guide to that, since the code that follows a call may be anywhere, and of
another line. The instruction that stores the return address is.
"""

import re
from pathlib import Path

# movq $address, offset(%rbp). Code that can be loaded anywhere has none.
_STORE = re.compile(rb"\x48\xc7(?:\x45.|\x85....)(....)", re.S)
_MOST_BYTES = 2**20


def call_sites(program: Path, procedure: range, file_offset: int) -> dict[int, int]:
    """By the address that each returns to. `file_offset` is that of the procedure's start."""
    with program.open("rb") as file:
        file.seek(file_offset)
        code = file.read(min(len(procedure), _MOST_BYTES))
    return {
        int.from_bytes(store[1], "little"): procedure.start + store.start()
        for store in _STORE.finditer(code)
    }
