"""The constructors and fields that a Haskell source declares, and where GHC puts each field."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import tree_sitter_haskell
from tree_sitter import Language, Node, Parser

from labkit.haskell.source_text import code_of, top_level_margin

# One declaration at a time is parsed, so that CPP or an extension can spoil only that one.
_DECLARATION = rb"^[ ]{%d}((?:data|newtype|type)\s.*(?:\n(?:[ ]{%d}[ \t}|=,].*|[ \t\r]*$))*)"
_TYPE_NAME = re.compile(r"\[|\b[A-Z][\w']*(?![\w'.])")
_UNBOXED = re.compile(
    r"(Int|Word)(8|16|32|64)?|Double|Float|Char|(Fun|Stable)?Ptr|C(U?(Int|Long|Char)|Size|Double)"
)
_BOXED = re.compile(
    r"\[|Bool|Maybe|Either|String|Text|ByteString|Integer|Natural|\w*(Map|Set|Ref|Var|Array)"
    r"|Seq|Vector|T?B?(Chan|Queue)|IO"
)
_DEEPEST_ALIAS = 8


@dataclass(frozen=True)
class Field:
    """`name` is empty outside a record. `types` are the names in its type, with `[` for a list."""

    name: str
    line: int
    types: Sequence[str]
    is_strict: bool


@dataclass(frozen=True)
class Constructor:
    name: str
    type: str
    line: int
    fields: Sequence[Field]


@dataclass(frozen=True)
class Declarations:
    """`aliases` has the names in what each newtype or synonym stands for."""

    constructors: Sequence[Constructor]
    aliases: Mapping[str, Sequence[str]]


def read_declarations(file: str, text: bytes) -> Declarations:
    code = code_of(file, text).expandtabs()  # the parser cannot read tabs
    margin = len(top_level_margin(file, text).expandtabs())
    parser = Parser(Language(tree_sitter_haskell.language()))
    constructors, aliases = [], {}
    line, counted_to = 1, 0
    for found in re.finditer(_DECLARATION % (margin, margin), code, re.M):
        line, counted_to = line + code.count(b"\n", counted_to, found.start()), found.start()
        body = parser.parse(found[1]).root_node.child_by_field_name("declarations")
        for node in body.named_children[:1] if body else ():
            name = _text(node.child_by_field_name("name"))
            declared = list(_constructors(node, name, line))
            constructors += declared
            if node.type == "type_synonym":
                aliases[name] = _type_names(node.child_by_field_name("type"))
            elif node.type == "newtype" and declared and declared[0].fields:
                aliases[name] = list(declared[0].fields[0].types)
    return Declarations(constructors, aliases)


def type_names(text: str) -> list[str]:
    """Without their modules, and with `[` for a list."""
    return _TYPE_NAME.findall(text)


def expanded(types: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> list[str]:
    """As they are at run time, where newtypes and synonyms are gone."""
    names = list(types)
    for _ in range(_DEEPEST_ALIAS):
        if aliases.keys().isdisjoint(names):
            break
        names = [part for name in names for part in aliases.get(name, [name])][:50]
    return names


def pointer_fields(
    constructor: Constructor, pointers: int, aliases: Mapping[str, Sequence[str]]
) -> list[Field] | None:
    """The field of each of a closure's `pointers`, or None if no usual layout has so many.

    GHC unboxes a small strict field if it optimises, and StrictData makes every field strict.
    """
    fields = list(constructor.fields)

    def head(field: Field) -> str:
        return "".join(expanded(field.types, aliases)[:1])

    strict_unboxed = [f for f in fields if not (f.is_strict and _UNBOXED.fullmatch(head(f)))]
    all_unboxed = [f for f in fields if not _UNBOXED.fullmatch(head(f))]
    # A library's newtype of Int is unboxed too.
    surely_boxed = [f for f in fields if not (f.is_strict and f.types) or _BOXED.fullmatch(head(f))]
    layouts = (strict_unboxed, fields, all_unboxed, surely_boxed)
    return next((layout for layout in layouts if len(layout) == pointers), None)


def _constructors(node: Node, type_name: str, line: int) -> Iterator[Constructor]:
    if node.type in ("data_constructor", "gadt_constructor", "newtype_constructor"):
        inner = node.child_by_field_name("constructor") or node
        name = inner.child_by_field_name("name") or inner.child_by_field_name("operator")
        row = line + inner.start_point.row
        yield Constructor(_text(name).strip("()"), type_name, row, list(_fields(inner, line)))
    else:
        for child in node.named_children:
            yield from _constructors(child, type_name, line)


def _fields(node: Node, line: int) -> Iterator[Field]:
    if named := list(_record_fields(node)):
        for field in named:
            for name in field.children_by_field_name("name"):
                yield _field(_text(name), name, field.child_by_field_name("type"), line)
        return
    parts = [
        part
        for role in ("left_operand", "field", "right_operand")
        for part in node.children_by_field_name(role)
    ]
    signature = node.child_by_field_name("type")
    arrow = signature.child_by_field_name("type") if signature else None
    while arrow and arrow.type == "function":
        parts += arrow.children_by_field_name("parameter")
        arrow = arrow.child_by_field_name("result")
    for part in parts:
        yield _field("", part, part, line)


def _record_fields(node: Node) -> Iterator[Node]:
    if node.type == "field" and node.child_by_field_name("name"):
        yield node
    else:
        for child in node.named_children:
            yield from _record_fields(child)


def _field(name: str, place: Node, type_node: Node | None, line: int) -> Field:
    is_strict = _text(type_node).lstrip().startswith("!")
    return Field(name, line + place.start_point.row, _type_names(type_node), is_strict)


def _type_names(node: Node | None) -> list[str]:
    return type_names(_text(node))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
