"""Edits are made on text without tabs, which the parser cannot read and which hide the layout."""

_TAB_STOP = 8


def without_tabs(text: bytes) -> bytes:
    """With every character in the column in which GHC sees it."""
    return _encoded(_decoded(text).expandtabs(_TAB_STOP))


def with_tabs_of(original: bytes, line: bytes) -> bytes:
    """`line` with the tabs of the `original` line, up to the first place at which they differ."""
    if b"\t" not in original:
        return line
    old, new = _decoded(original), _decoded(line)
    starts = (old[:end] for end in range(len(old), -1, -1))
    kept = next(each for each in starts if new.startswith(each.expandtabs(_TAB_STOP)))
    return _encoded(kept + new[len(kept.expandtabs(_TAB_STOP)) :])


def offset_at(text: bytes, line: int, column: int) -> int:
    """In a text without tabs. GHC counts lines and characters from 1."""
    lines = text.split(b"\n")
    before = _decoded(b"".join(lines[line - 1 : line]))[: column - 1]
    return sum(len(each) + 1 for each in lines[: line - 1]) + len(_encoded(before))


def _decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
