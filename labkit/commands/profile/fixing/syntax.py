"""Questions about tree-sitter's tree of a Haskell source.

That tree knows no fixities: `a + b $ c` has `a` on the left and all the rest on the right.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

_NOT_EXPRESSIONS = ("pattern", "patterns", "type", "name")
# Inside these, an expression reaches as far to the right as it likes.
_OPEN = ("match", "exp", "bind", "parens", "field_update", "tuple", "list", "conditional")
_APPLYING = ("$", "$!")


class Call(NamedTuple):
    """`f a $ b` has two `arguments`, and so has `a + b`. `name` is without its `qualifier`."""

    head: Node
    qualifier: str
    name: str
    arguments: list[Node]

    @property
    def is_constructor(self) -> bool:
        return self.name[:1].isupper() or self.name.startswith(":")


def text_of(node: Node | None) -> str:
    return (node.text or b"").strip().decode(errors="surrogateescape") if node else ""


def part(node: Node | None, role: str) -> Node | None:
    return node.child_by_field_name(role) if node else None


def parts_of(node: Node | None) -> list[Node]:
    """Without comments."""
    children = node.named_children if node else []
    return [each for each in children if each.type not in ("comment", "haddock", "pragma")]


def below(node: Node, *types: str) -> Iterator[Node]:
    """In the order of the source, with `node` itself."""
    pending = [node]
    while pending:
        each = pending.pop()
        if each.type in types:
            yield each
        pending += reversed(each.named_children)


def above(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def expressions(node: Node) -> Iterator[Node]:
    """All below `node` but patterns, types and the left sides of definitions."""
    pending = [node]
    while pending:
        yield (each := pending.pop())
        for place, child in reversed(list(enumerate(each.children))):
            role = each.field_name_for_child(place)
            is_left_side = each.type == "function" and role not in ("match", "binds")
            if child.is_named and role not in _NOT_EXPRESSIONS and not is_left_side:
                pending.append(child)


def bare(node: Node) -> Node:
    """Without the parentheses around it."""
    while node.type == "parens" and (inside := parts_of(node)):
        node = inside[0]
    return node


def operator_of(node: Node | None) -> str:
    return text_of(part(node, "operator")) if node and node.type == "infix" else ""


def call_of(node: Node) -> Call | None:
    """A name by itself is a call with no arguments."""
    arguments: list[Node] = []
    while True:
        left, right = part(node, "left_operand"), part(node, "right_operand")
        function, argument = part(node, "function"), part(node, "argument")
        operator = part(node, "operator")
        if node.type == "apply" and function and argument:
            node, arguments = function, [argument, *arguments]
        elif left and right and operator_of(node) in _APPLYING:
            node, arguments = left, [right, *arguments]
        elif left and right and operator:
            node, arguments = operator, [left, right, *arguments]
        elif node.type in ("infix_id", "prefix_id", "parens") and parts_of(node):
            if node.type == "parens" and not arguments:
                return None
            node = parts_of(node)[0]
        else:
            break
    name = part(node, "id") if node.type == "qualified" else node
    if not name or name.type not in ("variable", "constructor", "operator", "constructor_operator"):
        return None
    return Call(node, text_of(part(node, "module")).rstrip("."), text_of(name), arguments)


def calls_in(node: Node) -> Iterator[tuple[Node, Call]]:
    """Each once, with all its arguments."""
    heads = set()
    for each in expressions(node):
        if each.type in ("apply", "infix", "variable", "qualified") and (call := call_of(each)):
            is_in_a_name = each.parent and each.parent.type in ("qualified", "field_name")
            if call.head.id not in heads and not is_in_a_name:
                heads.add(call.head.id)
                yield each, call


def is_open(node: Node) -> bool:
    """Whether an operator or a `let` can take its place with no parentheses."""
    parent = node.parent
    if not parent:
        return False
    if parent.type in ("lambda", "let_in") or operator_of(parent) in _APPLYING:
        return parent.end_byte == node.end_byte
    return parent.type in _OPEN


def is_atom(node: Node) -> bool:
    return node.type in ("variable", "qualified", "parens", "tuple", "list", "list_comprehension")


def is_one_line(node: Node) -> bool:
    return "\n" not in text_of(node)


def results_of(node: Node) -> Iterator[Node]:
    """The expressions that it can end in, through guards, `if`, `case` and `let`."""
    inside = bare(node)
    if inside.type in ("function", "bind", "alternative"):
        branches = inside.children_by_field_name("match")
    elif inside.type in ("match", "let_in", "lambda"):
        branches = inside.children_by_field_name("expression")
    elif inside.type == "conditional":
        branches = [*inside.children_by_field_name("then"), *inside.children_by_field_name("else")]
    elif inside.type in ("case", "lambda_case"):
        branches = parts_of(part(inside, "alternatives"))
    else:
        yield inside
        return
    for branch in branches:
        yield from results_of(branch)


def name_of(definition: Node) -> str:
    """Of a function or a binding. Empty for a pattern."""
    head = next(iter(parts_of(definition)), None)
    return text_of(part(definition, "name")).strip("()") or operator_of(head).strip("`")


def parameters_of(function: Node) -> list[Node]:
    head = next(iter(parts_of(function)), None)
    if head and head.type == "infix":
        return [each for side in ("left", "right") if (each := part(head, f"{side}_operand"))]
    return parts_of(part(function, "patterns"))


def fresh_name(node: Node, stem: str) -> str:
    """One that the source around `node` does not have."""
    text = text_of([node, *above(node)][-1])
    while re.search(rf"(?<![\w']){stem}(?![\w'])", text):
        stem += "'"
    return stem
