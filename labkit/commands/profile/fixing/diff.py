"""A unified diff that `git apply` takes in the folder from which its paths start.

It has no `diff --git` lines. With those, git would take the paths from the top of the repository,
and silently skip them in a folder below it.
"""

import difflib
import io
import os
import re
from collections.abc import Mapping

_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_TO_ESCAPE = re.compile(rb'[\x00-\x1f"\\]')


def unified_diff(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> bytes:
    lines: list[bytes] = []
    for file in sorted(after):
        # Only a line feed ends a line, so a carriage return stays part of it.
        old, new = (io.BytesIO(texts[file]).readlines() for texts in (before, after))
        lines += difflib.diff_bytes(
            difflib.unified_diff, old, new, _label(f"a/{file}"), _label(f"b/{file}")
        )
    return b"".join(line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def _label(path: str) -> bytes:
    name = os.fsencode(path)
    if _TO_ESCAPE.search(name):
        return b'"%b"' % _TO_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" if b" " in name else name
