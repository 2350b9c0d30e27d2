"""The modules of one program: their definitions, their data types, and who calls whom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Original
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.syntax import below, name_of, part, parts_of, text_of

_CONSTRUCTORS = ("data_constructor", "gadt_constructor", "newtype_constructor")


@dataclass(frozen=True, eq=False)
class Definition:
    """A top-level function with all its clauses, or a value, or a method."""

    module: Module
    name: str
    clauses: list[Node]
    signature: Node | None

    @cached_property
    def mentions(self) -> set[str]:
        kinds = ("variable", "constructor", "operator", "constructor_operator")
        return {text_of(each) for clause in self.clauses for each in below(clause, *kinds)}


@dataclass(frozen=True, eq=False)
class Field:
    """`name` is empty outside a record. The fields of `a, b :: Int` share their `type`."""

    module: Module
    owner: str
    constructor: str
    name: str
    type: Node
    is_of_newtype: bool

    @property
    def plain_type(self) -> Node:
        """Without its bang and its parentheses."""
        node = self.type
        while node.type in ("strict_field", "lazy_field", "parens") and parts_of(node):
            node = parts_of(node)[0]
        return node


class Program:
    def __init__(self, modules: Sequence[Module], ghc_version: tuple[int, ...]) -> None:
        self.modules, self.ghc_version = {each.file: each for each in modules}, ghc_version
        self.definitions = [each for module in modules for each in _definitions(module)]
        self.fields = [each for module in modules for each in _fields(module)]
        self.named: dict[str, list[Definition]] = defaultdict(list)
        for definition in self.definitions:
            self.named[definition.name].append(definition)
        self.constructors: dict[str, list[Field]] = defaultdict(list)
        for field in self.fields:
            self.constructors[field.constructor].append(field)

    @cached_property
    def originals(self) -> dict[str, Original]:
        return {file: module.original for file, module in self.modules.items()}

    def called_by(self, caller: Definition) -> list[Definition]:
        """By name alone. Of several with one name, that in the caller's own file."""
        found: list[Definition] = []
        for name in sorted(caller.mentions & self.named.keys()):
            beside = [each for each in self.named[name] if each.module is caller.module]
            found += [each for each in beside if each is not caller] or self.named[name]
        return found

    def field_named(self, name: str) -> Field | None:
        return next((each for each in self.fields if name and each.name == name), None)


def _definitions(module: Module) -> Iterator[Definition]:
    signatures = {
        text_of(name): part(each, "type")
        for each in module.declarations
        if each.type == "signature"
        for name in parts_of(part(each, "names")) or each.children_by_field_name("name")
    }
    groups: list[list[Node]] = []
    for node in (each for each in module.declarations if each.type in ("function", "bind")):
        last = groups[-1][-1] if groups else None
        if last and name_of(last) == name_of(node) and last.parent == node.parent:
            groups[-1].append(node)
        else:
            groups.append([node])
    for clauses in groups:
        name = name_of(clauses[0])
        yield Definition(module, name, clauses, signatures.get(name))


def _fields(module: Module) -> Iterator[Field]:
    for declaration in module.declarations:
        owner = text_of(part(declaration, "name"))
        for node in below(declaration, *_CONSTRUCTORS):
            inner = part(node, "constructor") or node
            constructor = text_of(part(inner, "name") or part(inner, "operator")).strip("()")
            is_newtype = declaration.type == "newtype"
            for name, type_node in _typed_names(inner):
                yield Field(module, owner, constructor, name, type_node, is_newtype)


def _typed_names(constructor: Node) -> list[tuple[str, Node]]:
    named = [
        (text_of(name), type_node)
        for field in below(constructor, "field")
        for name in field.children_by_field_name("name")
        if (type_node := part(field, "type"))
    ]
    roles = ("left_operand", "field", "right_operand")
    types = [each for role in roles for each in constructor.children_by_field_name(role)]
    arrow = part(part(constructor, "type"), "type")
    while arrow and arrow.type == "function":
        types += arrow.children_by_field_name("parameter")
        arrow = part(arrow, "result")
    return named or [("", each) for each in types]
