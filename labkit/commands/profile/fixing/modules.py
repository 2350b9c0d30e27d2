"""One source file, parsed, and the splices that put something into it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_haskell
from tree_sitter import Language, Node, Parser

from labkit.commands.profile.fixing.edits import Original, Splice
from labkit.commands.profile.fixing.syntax import below, is_open, part, parts_of, text_of
from labkit.commands.profile.fixing.tabs import without_tabs
from labkit.haskell.source_text import without_prose

_BANGS_ON, _BANGS_OFF = ("BangPatterns", "GHC2021", "GHC2024"), ("Haskell98", "Haskell2010")
_BEFORE_PRAGMAS = re.compile(rb"(?:\xef\xbb\xbf)?(?:#!.*\n)*")
# The parser takes `[x|x <- xs]` for a quasi-quote, which swallows the rest of the file.
_QUOTER = re.compile(rb"(\[[a-z_][\w']*)\|( ?)")


@dataclass(frozen=True)
class Import:
    """`alias` is what qualifies its names. `listed` is None unless it imports only some."""

    node: Node
    module: str
    alias: str
    is_qualified: bool
    listed: list[Node] | None

    def gives(self, name: str) -> bool:
        return self.listed is None or name in (text_of(each).strip("()") for each in self.listed)


class Module:
    """`has_bangs` says whether its package or compiler turns BangPatterns on."""

    def __init__(self, file: str, text: bytes, *, has_bangs: bool) -> None:
        self.file, self._written, self._has_bangs = file, text, has_bangs
        self.text = without_tabs(text)
        self._code = without_prose(file, self.text)
        if not re.search(rb"QuasiQuotes|TemplateHaskell|\|\]", self._code):
            self._code = _QUOTER.sub(
                lambda found: found[1] + (b" |" if found[2] else b","), self._code
            )
        self.root = Parser(Language(tree_sitter_haskell.language())).parse(self._code).root_node
        self.imports = list(map(_import, below(self.root, "import")))
        self.imports = [each for each in self.imports if each.module]
        self.pragmas = set(re.findall(r"[-\w]+", " ".join(map(text_of, self._pragmas))))
        self._newline = "\r\n" if b"\r\n" in text else "\n"

    @cached_property
    def declarations(self) -> list[Node]:
        """With the methods of instances and classes in place of those."""
        found = []
        for each in parts_of(part(self.root, "declarations") or self.root):
            has_methods = each.type in ("instance", "class")
            found += parts_of(part(each, "declarations")) if has_methods else [each]
        return found

    @cached_property
    def original(self) -> Original:
        blocks = []
        for node in below(self.root, "local_binds", "alternatives", "do"):
            items = node.children_by_field_name("statement") or parts_of(node)
            if items and b"\n" in self.text[items[0].start_byte : items[-1].end_byte]:
                blocks.append((items[0].start_byte, items[-1].end_byte))
        return Original(self._written, self.text, blocks)

    def source_of(self, node: Node) -> str:
        """Exactly as the user wrote it, for an edit that moves it."""
        return self.text[node.start_byte : node.end_byte].decode(errors="surrogateescape")

    def line_at(self, offset: int) -> int:
        return self.text.count(b"\n", 0, offset) + 1

    def replacing(self, node: Node, text: str) -> Splice:
        """The parser counts the space before a `!` or a `~` as part of it, but that stays."""
        start = node.end_byte - len((node.text or b"").lstrip())
        return Splice(self.file, start, node.end_byte, text)

    def before(self, node: Node, text: str) -> Splice:
        """Outside any brackets that another edit puts around `node`."""
        size = node.end_byte - node.start_byte
        return Splice(self.file, node.start_byte, node.start_byte, text, opens=2 * size + 1)

    def around(self, node: Node, opening: str, closing: str) -> tuple[Splice, ...]:
        size = 2 * (node.end_byte - node.start_byte)
        return (
            Splice(self.file, node.start_byte, node.start_byte, opening, opens=size),
            Splice(self.file, node.end_byte, node.end_byte, closing, closes=size),
        )

    def enclosing(self, node: Node, opening: str = "", closing: str = "") -> tuple[Splice, ...]:
        """As `around`, with parentheses too if an operator could not stand there without."""
        if not is_open(node):
            return self.around(node, f"({opening}", f"{closing})")
        return self.around(node, opening, closing) if opening or closing else ()

    def pragma(self, words: str) -> Splice:
        if self.file.endswith(".lhs"):
            return self._line_before(
                len(self._code) - len(self._code.lstrip()), f"{{-# {words} #-}}"
            )
        found = _BEFORE_PRAGMAS.match(self.text)
        start = found.end() if found else 0
        return Splice(self.file, start, start, f"{{-# {words} #-}}{self._newline}")

    @property
    def bang_patterns(self) -> tuple[Splice, ...]:
        """What a bang in a pattern needs."""
        is_on = self._has_bangs and self.pragmas.isdisjoint(_BANGS_OFF)
        if is_on or not self.pragmas.isdisjoint(_BANGS_ON):
            return ()
        return (self.pragma("LANGUAGE BangPatterns"),)

    def line_above(self, node: Node, line: str) -> Splice:
        return self._line_before(node.start_byte, line)

    def importing(self, module: str, line: str) -> Splice:
        """Before the first import that sorts later, or else after the last."""
        if later := [each for each in self.imports if each.module > module]:
            return self.line_above(later[0].node, line)
        first = self.declarations[0]
        last = self.imports[-1].node if self.imports else next(below(self.root, "header"), None)
        if not last:
            return self.line_above(first, line)
        start = self.text.find(b"\n", last.end_byte) + 1
        return self.line_above(first, line)._replace(start=start, end=start)

    def imports_of(self, qualifier: str, name: str) -> list[Import]:
        """Those that a name can come from."""
        return [
            each
            for each in self.imports
            if (each.alias == qualifier if qualifier else not each.is_qualified)
            and each.gives(name)
        ]

    def spelling(self, name: str, homes: Collection[str]) -> str | None:
        """How this file can already write a name that any of `homes` exports."""
        usable = [each for each in self.imports if each.module in homes and each.gives(name)]
        for each in sorted(usable, key=lambda each: each.is_qualified):
            return f"{each.alias}.{name}" if each.is_qualified else name
        return None

    @property
    def _pragmas(self) -> list[Node]:
        return [each for each in self.root.named_children if each.type == "pragma"]

    def _line_before(self, offset: int, line: str) -> Splice:
        start = self.text.rfind(b"\n", 0, offset) + 1
        margin = re.match(rb">?[ \t]*", self.text[start:offset])
        text = f"{margin[0].decode() if margin else ''}{line}{self._newline}"
        return Splice(self.file, start, start, text)


def _import(node: Node) -> Import:
    module, names = text_of(part(node, "module")), part(node, "names")
    words = {each.type for each in node.children}
    listed = parts_of(names) if names and "hiding" not in words else None
    alias = text_of(part(node, "alias")) or module
    return Import(node, module, alias, "qualified" in words, listed)
