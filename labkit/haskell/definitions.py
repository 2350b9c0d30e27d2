"""Which top-level definition each line of a Haskell source belongs to."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_haskell
from tree_sitter import Language, Node, Parser

from labkit.haskell.source_text import code_of, top_level_margin

# One declaration at a time is parsed, so that CPP or an extension can spoil only that one.
_START = rb"^[ ]{%d}(?![\s,)\]}|=])"
_BINDINGS = ("function", "bind")
_WITH_METHODS = ("instance", "class")
_NO_CODE = ("signature", "fixity")
_FIRST_WORDS = re.compile(r"(?:data|newtype|pattern) \S+|\S+")
_LONGEST_NAME = 60


class Definition(NamedTuple):
    """A method's `name` has its instance too, as in `show (Show Tree)`."""

    name: str
    line: int


class Definitions:
    def __init__(self, file: str, text: bytes) -> None:
        code = code_of(file, text).expandtabs()  # the parser cannot read tabs
        start = re.compile(_START % len(top_level_margin(file, text).expandtabs()), re.M)
        starts = [found.start() for found in start.finditer(code)]
        parser = Parser(Language(tree_sitter_haskell.language()))
        self._found: list[Definition] = []
        line, counted_to = 1, 0
        for begin, end in zip(starts, [*starts[1:], len(code)], strict=False):
            line, counted_to = line + code.count(b"\n", counted_to, begin), begin
            root = parser.parse(code[begin:end]).root_node
            self._found += [Definition(name, line + row) for name, row in _names_in(root)]
        self._code = code.split(b"\n")

    def at(self, line: int) -> str:
        """Empty for a line that is in none."""
        place = bisect.bisect_right(self._found, line, key=lambda each: each.line)
        return self._found[place - 1].name if place else ""

    def line_of(self, name: str) -> int | None:
        return next((each.line for each in self._found if name and each.name == name), None)

    def code_of(self, name: str) -> list[bytes]:
        """Its words, without comments, to tell whether it was edited."""
        ends = [*(each.line for each in self._found[1:]), len(self._code) + 1]
        spans = [(a.line, end) for a, end in zip(self._found, ends, strict=False) if a.name == name]
        return b" ".join(text for a, b in spans for text in self._code[a - 1 : b - 1]).split()


def _names_in(root: Node) -> Iterator[tuple[str, int]]:
    """Of one top-level declaration: each name, and the row from which on it holds."""
    declarations = root.child_by_field_name("declarations")
    node = declarations.named_children[0] if declarations and declarations.named_children else root
    if node.type in _NO_CODE or root.child_by_field_name("imports"):
        yield "", 0
    elif node.type in _BINDINGS:
        yield _bound_name(node), 0
    elif node.type in _WITH_METHODS:
        head = " ".join(_text(node.child_by_field_name(part)) for part in ("name", "patterns"))
        head = head.strip()[:_LONGEST_NAME]
        yield f"{node.type} {head}", 0
        body = node.child_by_field_name("declarations")
        for method in body.named_children if body else ():
            if method.type in _BINDINGS:
                yield f"{_bound_name(method)} ({head})", method.start_point.row
    elif node.type == "foreign_import":
        yield _bound_name(node.child_by_field_name("signature") or node), 0
    elif node.type == "deriving_instance":
        yield _text(node)[:_LONGEST_NAME], 0
    else:
        yield _first_words(node), 0


def _bound_name(node: Node) -> str:
    if name := node.child_by_field_name("name"):
        return _text(name).removeprefix("(").removesuffix(")")
    head = node.named_children[0] if node.named_children else node
    if head.type == "function_head_parens":
        return _bound_name(head)
    if head.type == "infix":
        return _text(head.child_by_field_name("operator")).strip("`")
    return _text(head)[:_LONGEST_NAME]


def _first_words(node: Node) -> str:
    found = _FIRST_WORDS.match(_text(node))
    return found[0][:_LONGEST_NAME] if found else ""


def _text(node: Node | None) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split()) if node else ""
