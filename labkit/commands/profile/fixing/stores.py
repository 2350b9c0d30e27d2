"""The places in a definition at which a value is put away, where it can stay unevaluated."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from labkit.commands.profile.fixing.program import Definition, Field, Program
from labkit.commands.profile.fixing.syntax import (
    Call,
    above,
    below,
    call_of,
    calls_in,
    expressions,
    name_of,
    part,
    parts_of,
    text_of,
)

# How many arguments each takes. The last is the value.
_WRITERS = {
    1: r"pure|return|put|tell|yield|new(IORef|STRef|T?MVar|TVar)(IO)?",
    2: r"(write|put|tryPut|swap|atomicWrite|atomicSwap)(IORef|STRef|T?MVar|TVar|T?B?Chan|TB?Queue)",
    3: r"writeArray|write|unsafeWrite",
}
_INSERTER = re.compile(r"insert|insertWith|singleton|snoc|cons|update|\|>|<\||:")
_CONSUMER = re.compile(
    r"print|show|compare|[=/<>]=|!|range|inRange|(new|list|accum)\w*Array_?|array|randomR\w*"
    r"|atomicModifyIORef'"
)
MODIFIER = re.compile(r"modify(IORef|STRef|TVar|MVar_|Array)?'?|adjust'?|alter|update")


class Store(NamedTuple):
    """`value` has its parentheses. `field` is known for the user's own constructors."""

    value: Node
    into: Literal["cell", "container", "constructor", "field", "tuple", "loop", "call"]
    name: str
    field: Field | None = None


def arity_as_writer(name: str) -> int | None:
    return next((count for count, names in _WRITERS.items() if re.fullmatch(names, name)), None)


def stores_in(definition: Definition, program: Program) -> Iterator[Store]:
    for clause in definition.clauses:
        for node, call in calls_in(clause):
            yield from _of_call(node, call, program)
        for node in expressions(clause):
            if node.type == "tuple" and not _is_used_at_once(node):
                yield from (Store(each, "tuple", "a tuple") for each in parts_of(node))
            elif node.type == "list" and len(parts_of(node)) == 1:
                yield Store(parts_of(node)[0], "container", "a list")
            elif node.type == "field_update" and (value := part(node, "expression")):
                name = text_of(next(below(part(node, "field") or node, "variable"), None))
                yield Store(value, "field", name, program.field_named(name))


def _is_used_at_once(node: Node) -> bool:
    """Of a tuple that is taken apart or evaluated as soon as it is made."""
    user = next((each for each in above(node) if each.type not in ("parens", "lambda")), node)
    call = call_of(user) if user.type in ("apply", "infix") else None
    return user.type == "case" or bool(call and _CONSUMER.fullmatch(call.name))


def is_recursive(node: Node, call: Call) -> bool:
    functions = (each for each in above(node) if each.type == "function")
    return not call.qualifier and any(name_of(each) == call.name for each in functions)


def _of_call(node: Node, call: Call, program: Program) -> Iterator[Store]:
    name, arguments = call.name, call.arguments
    if fields := program.constructors.get(name):
        for value, field in zip(arguments, fields, strict=False):
            yield Store(value, "field", field.name or name, field)
    elif is_recursive(node, call):
        yield from (Store(each, "loop", name) for each in arguments)
    elif arity_as_writer(name) == len(arguments):
        yield Store(arguments[-1], "cell", name)
    elif _INSERTER.fullmatch(name):
        yield from (Store(each, "container", name) for each in _inserted(call))
    elif call.is_constructor:
        yield from (Store(each, "constructor", name) for each in arguments)


def _inserted(call: Call) -> list[Node]:
    """Keys and values, and not the container."""
    if call.name in ("snoc", "|>"):
        return call.arguments[1:2]
    if call.name == "insertWith":
        return call.arguments[1:3]
    is_of_a_set = "Set" in call.qualifier or call.qualifier in ("S", "IS", "HS")
    return call.arguments[: 1 if is_of_a_set or call.name in (":", "<|", "cons") else 2]
