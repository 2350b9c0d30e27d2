"""A value that is evaluated before it is stored."""

from collections.abc import Iterator

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Definition, Program
from labkit.commands.profile.fixing.stores import Store, arity_as_writer, is_recursive, stores_in
from labkit.commands.profile.fixing.syntax import (
    bare,
    call_of,
    calls_in,
    expressions,
    fresh_name,
    is_one_line,
    operator_of,
    part,
    parts_of,
    text_of,
)

_COMPUTED = ("apply", "infix", "record", "conditional", "case", "let_in", "negation", "projection")
_PROMISES = {"cell": 0.9, "constructor": 0.9, "container": 0.6, "tuple": 0.6, "call": 0.25}


def forced_values(definition: Definition, program: Program) -> Iterator[Edit]:
    module = definition.module
    for store in (*stores_in(definition, program), *_handed_on(definition, program)):
        if store.into in _PROMISES and _may_be_a_thunk(store, program):
            yield from _forced(store, module)
    for node in (each for clause in definition.clauses for each in expressions(clause)):
        if operator_of(node) == "." and (left := part(node, "left_operand")):
            yield from _forced_in_composition(left, node, module)


def _handed_on(definition: Definition, program: Program) -> Iterator[Store]:
    """The last argument of another function of the user's, which may come back here with it."""
    for node, call in (each for clause in definition.clauses for each in calls_in(clause)):
        is_named = call.name in program.named and call.name[:1].isalpha()
        if is_named and call.arguments and not is_recursive(node, call):
            yield Store(call.arguments[-1], "call", call.name)


def _may_be_a_thunk(store: Store, program: Program) -> bool:
    value = bare(store.value)
    if value.type == "variable":  # elsewhere, a bang on its binding is the smaller edit
        return store.into in ("cell", "constructor") and text_of(value) not in program.named
    call = call_of(value)
    # A constructor with a strict field has work to do, and the others are values.
    is_value = call and call.is_constructor and call.name not in program.constructors
    is_strictly_applied = operator_of(value) in ("$", "$!")
    return value.type in _COMPUTED and (not is_value or is_strictly_applied)


def _forced(store: Store, module: Module) -> Iterator[Edit]:
    value, parent = store.value, store.value.parent
    operator = part(parent, "operator")
    needs: tuple[Splice, ...] = ()
    if not parent or operator_of(parent) == "$!":
        return
    if operator and operator_of(parent) == "$":
        splices: tuple[Splice, ...] = (module.replacing(operator, "$!"),)
    elif parent.type == "apply":
        splices = (*_strictly_applied(value, module), *module.enclosing(parent))
    elif store.into != "call" and is_one_line(value) and not _is_in_a_chain(parent):
        name = fresh_name(value, _stem(value, parent))
        opening = f"let !{name} = {module.source_of(bare(value))} in "
        splices = (*module.enclosing(parent, opening), module.replacing(value, name))
        needs = module.bang_patterns
    else:
        return
    is_variable = bare(value).type == "variable"
    yield Edit(
        splices=splices,
        needs=needs,
        subject=parent,
        what=f"evaluate what goes into {store.name}",
        promise=_PROMISES[store.into] * (0.7 if is_variable else 1),
    )


def _strictly_applied(argument: Node, module: Module) -> tuple[Splice, ...]:
    if argument.type == "parens" and bare(argument).type != "signature":
        opening, closing = argument.children[0], argument.children[-1]
        is_joined = not module.text[: opening.start_byte][-1:].isspace()
        return module.replacing(opening, " $! " if is_joined else "$! "), module.replacing(
            closing, ""
        )
    return (module.before(argument, "$! "),)


def _is_in_a_chain(node: Node) -> bool:
    """Of operators, in which the tree does not show what the operands are."""
    if node.type != "infix":
        return False
    return operator_of(node.parent) not in ("", "$", "$!")


def _stem(value: Node, parent: Node) -> str:
    return f"part{parts_of(parent).index(value) + 1}" if parent.type == "tuple" else "item"


def _forced_in_composition(function: Node, composition: Node, module: Module) -> Iterator[Edit]:
    """`pure . f` becomes `(pure $!) . f`."""
    call = call_of(function)
    if not call:
        return
    is_box = call.name in ("Just", "Left", "Right") and not call.arguments
    if is_box or arity_as_writer(call.name) == len(call.arguments) + 1:
        yield Edit(
            splices=module.around(function, "(", " $!)"),
            subject=composition,
            what=f"evaluate what goes into {call.name}",
            promise=0.9,
        )
