"""Find the header of any Haskell source, and make a harmless edit to it."""

import os
import re
from typing import NamedTuple

SUFFIXES = (".hs", ".lhs", ".hs-boot", ".lhs-boot", ".hsc", ".chs", ".x", ".y")

_COMMENT_MARK = re.compile(rb"\{-|-\}|--+(?![!#$%&*+./<=>?@\\^|~:-])|\n")
_HEADER = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*module\s++([^\s(]++)\s*+(\()?", re.M)
_FIRST_DECLARATION = re.compile(rb"\bwhere[ \t\r]*\n(?:[ \t\r]*\n)*+([ \t]*)\S")
_NOT_NEWLINE = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class Header(NamedTuple):
    """`exports_at` is just inside the export list, and None if there is none."""

    module: str
    end: int
    exports_at: int | None


def _is_literate(name: str) -> bool:
    return name.endswith((".lhs", ".lhs-boot"))


def without_prose(name: str, text: bytes) -> bytes:
    """`text` with spaces for literate prose and CPP, so that every place in it stays the same."""
    lines, is_code = [], not _is_literate(name)
    for line in text.splitlines(keepends=True):
        is_code &= not line.startswith(rb"\end{code}")
        if _is_literate(name) and not is_code and line.startswith(b">"):
            lines.append(b" " + line[1:])
        else:
            lines.append(line if is_code and line[:1] != b"#" else line.translate(_NOT_NEWLINE))
        is_code |= _is_literate(name) and line.startswith(rb"\begin{code}")
    return b"".join(lines)


def code_of(name: str, text: bytes) -> bytes:
    """As `without_prose`, and with spaces for comments too."""
    code = bytearray(without_prose(name, text))
    depth, start, is_line_comment = 0, 0, False
    for mark in _COMMENT_MARK.finditer(bytes(code) + b"\n"):
        was_open = depth > 0 or is_line_comment
        if mark[0] == b"\n":
            is_line_comment = False
        elif not is_line_comment:
            depth = max(depth + {b"{-": 1, b"-}": -1}.get(mark[0], 0), 0)
            is_line_comment = depth == 0 and mark[0].startswith(b"--")
        if not was_open:
            start = mark.start()
        elif not (depth or is_line_comment):
            code[start : mark.end()] = code[start : mark.end()].translate(_NOT_NEWLINE)
    return bytes(code)


def headers(name: str, text: bytes) -> list[Header]:
    """Under CPP there may be several. A program may have none."""
    return [
        Header(os.fsdecode(found[1]), found.end(), found.end() if found[2] else None)
        for found in _HEADER.finditer(code_of(name, text))
    ]


def module_of(name: str, text: bytes) -> str:
    return next((header.module for header in headers(name, text)), "Main")


def with_comment(name: str, text: bytes, number: int) -> bytes:
    """At the end, so that no line moves: GHC bakes line numbers into call stacks."""
    note = f"labkit edit {number}\n".encode()
    return text + (b"\n\n" + note if _is_literate(name) else b"\n-- " + note)


def top_level_margin(name: str, text: bytes) -> bytes:
    """What stands before each top-level declaration on its line."""
    found = headers(name, text)
    first = _FIRST_DECLARATION.search(code_of(name, text), found[0].end) if found else None
    if first:
        return text[first.start(1) : first.end(1)]
    return b"> " if _is_literate(name) and rb"\begin{code}" not in text else b""


def with_literal(name: str, text: bytes, number: int) -> bytes:
    """A binding that nothing uses. It holds a Char, since no extension overloads those."""
    return text + b"\n%b_labkitEdit = '\\%d'\n" % (top_level_margin(name, text), number)


def with_export(name: str, text: bytes, number: int) -> bytes:
    """A new definition that nothing uses, in the export list if there is one."""
    found, new = headers(name, text), f"labkitExport{number}".encode()
    margin = top_level_margin(name, text)
    is_latex = _is_literate(name) and rb"\begin{code}" in text
    addition = b"%b%b :: ()\n%b%b = ()\n" % (margin, new, margin, new)
    for place in sorted((each.exports_at for each in found if each.exports_at), reverse=True):
        text = text[:place] + new + b"," + text[place:]
    return text + b"\n\n" + (b"\\begin{code}\n%b\\end{code}\n" % addition if is_latex else addition)
