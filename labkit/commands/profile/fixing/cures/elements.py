"""A container whose elements are evaluated too, where a library's function left them lazy."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Definition, Field, Program
from labkit.commands.profile.fixing.stores import MODIFIER, stores_in
from labkit.commands.profile.fixing.syntax import (
    Call,
    bare,
    below,
    call_of,
    calls_in,
    expressions,
    fresh_name,
    is_atom,
    is_one_line,
    operator_of,
    parameters_of,
    part,
    parts_of,
    results_of,
    text_of,
)

_LAZY = re.compile(
    r"f?map|<\$>|<&>|imap|mapWithIndex|mapMaybe|take|takeWhile|filter|delete|deleteBy|init|nub"
    r"|zip|zipWith3?|union|\\\\|\+\+|//|accum|accumArray|listArray|generate|second|liftA2|show"
)
_LAZY_IN_BOTH = re.compile(r"first|bimap|\*\*\*|&&&|splitAt|span|break|partition|divMod|quotRem")
# These have no Foldable instance, or have strict twins.
_NOT_FOLDED = re.compile(r"Text|ByteString|Unboxed|Storable|Map|Set")
_BOX = re.compile(r"\[|(\w+\.)*(Maybe|String|Seq|NonEmpty)\b")
_MAP = re.compile(r"(?:\w+\.)*((?:Int|Hash)?Map)\b")


def forced_elements(definition: Definition, program: Program) -> Iterator[Edit]:
    module = definition.module
    for store in stores_in(definition, program):
        promise = 0.3 if store.into in ("loop", "tuple") else 0.7
        for value in results_of(store.value):
            if twin := _strict_map(value, store.field, module, program):
                yield twin
            elif _is_lazy(value, module) or _fills_a_box(value, store.field, program):
                yield _forced(value, module, promise)
    for clause in definition.clauses:
        for _, call in calls_in(clause):
            if MODIFIER.fullmatch(call.name):
                yield from _in_modifier(call, module)
            elif call.name == "insertWith":
                yield from _in_combiner(call, module)
        for node in expressions(clause):
            is_local = node.type == "bind" and node != clause
            if is_local or node.type in ("function", "lambda"):
                yield from _in_results(node, module, program)


def _in_results(function: Node, module: Module, program: Program) -> Iterator[Edit]:
    """Of a step from one state to the next, which is made from a parameter or a local value."""
    for value in results_of(function) if part(function, "match") or parameters_of(function) else ():
        if twin := _strict_map(value, None, module, program):
            yield twin
        elif _is_lazy(value, module) and not any(below(value, "arithmetic_sequence")):
            yield _forced(value, module, 0.25)


def _in_modifier(call: Call, module: Module) -> Iterator[Edit]:
    """`modifyIORef' r (take 9 . (x :))` has a function in place of a value."""
    for function in map(bare, call.arguments):
        if text_of(part(function, "left_operand")) in ("Just", "pure", "return"):
            function = part(function, "right_operand") or function
        last_step = part(function, "left_operand") if operator_of(function) == "." else function
        if function.type == "lambda":
            lazy = (each for each in results_of(function) if _is_lazy(each, module))
            yield from (_forced(each, module, 0.7) for each in lazy)
        elif last_step and (_is_lazy(last_step, module) or _is_lazy_section(last_step)):
            step = f"(\\{_forcing(last_step, ' -> ')}) . "
            yield _edit(module.around(function, step, ""), last_step, module, 0.7)


def _in_combiner(call: Call, module: Module) -> Iterator[Edit]:
    """A tuple's own `<>` is lazy in each part, even in a strict map."""
    if len(call.arguments) < 3 or bare(call.arguments[2]).type != "tuple":
        return
    function, size = call.arguments[0], len(parts_of(bare(call.arguments[2])))
    if text_of(function) in ("(<>)", "mappend"):
        new, old, both = (fresh_name(function, stem) for stem in ("new", "old", "both"))
        pattern = f"{both}@({', '.join(['!_'] * size)})"
        lambda_ = f"(\\{new} {old} -> let {pattern} = {new} <> {old} in {both})"
        yield Edit(
            splices=(module.replacing(function, lambda_),),
            needs=module.bang_patterns,
            subject=function,
            what="evaluate each part of the combined tuple",
            promise=0.9,
        )


def _is_lazy_section(node: Node) -> bool:
    operators = below(node, "operator") if node.type.endswith("_section") else ()
    return any(_LAZY.fullmatch(text_of(each)) for each in operators)


def _is_lazy(value: Node, module: Module) -> bool:
    call = call_of(value)
    if not call or not call.arguments:
        return value.type == "list_comprehension"
    homes = module.imports_of(call.qualifier, call.name) if call.qualifier else []
    if any(_NOT_FOLDED.search(each.module) for each in homes):
        return False
    return bool(_LAZY.fullmatch(call.name) or _LAZY_IN_BOTH.fullmatch(call.name))


def _fills_a_box(value: Node, field: Field | None, program: Program) -> bool:
    """Whether a library's function makes a value for a field that is a list or a Maybe."""
    call = call_of(value)
    if not call or not field or not call.arguments or call.is_constructor:
        return False
    return bool(_BOX.match(text_of(field.plain_type))) and not program.field_named(call.name)


def _is_pair(value: Node) -> bool:
    call = call_of(value)
    return bool(call and _LAZY_IN_BOTH.fullmatch(call.name))


def _forcing(value: Node, arrow: str) -> str:
    """A pattern and a body that give back what they are given, with its elements evaluated."""
    name = fresh_name(value, "new")
    if _is_pair(value):
        return f"{name}@(!_, !_){arrow}{name}"
    return f"{name}{arrow}foldr seq {name} {name}"


def _forced(value: Node, module: Module, promise: float) -> Edit:
    if is_one_line(value):
        pattern, body = _forcing(value, "\n").split("\n")
        splices = module.enclosing(value, f"let {pattern} = ", f" in {body}")
    else:  # a `let` would open a layout block
        opening, closing = ("", "") if is_atom(value) else ("(", ")")
        splices = module.enclosing(value, f"(\\{_forcing(value, ' -> ')}) {opening}", closing)
    return _edit(splices, value, module, promise)


def _edit(splices: tuple[Splice, ...], value: Node, module: Module, promise: float) -> Edit:
    call = call_of(value)
    return Edit(
        splices=splices,
        needs=module.bang_patterns if _is_pair(value) else (),
        subject=value,
        what=f"evaluate the elements that {call.name if call else 'the list'} gives",
        promise=promise,
        is_bold=True,
        guesses_a_type=True,
    )


def _strict_map(value: Node, field: Field | None, module: Module, program: Program) -> Edit | None:
    """`fmap` is lazy even on a map from a strict module, whose own `map` is not."""
    call = call_of(value)
    if not call or call.name not in ("fmap", "<$>") or len(call.arguments) != 2:
        return None
    selector = call_of(bare(call.arguments[1]))
    field = field or program.field_named(selector.name if selector else "")
    found = _MAP.match(text_of(field.plain_type)) if field else None
    twin = module.spelling("map", [f"Data.{found[1]}.Strict"]) if found else None
    function = call.arguments[0]
    if not twin or (call.name == "<$>" and operator_of(value.parent) not in ("", "$", "$!")):
        return None
    if call.name == "fmap":
        splices: tuple[Splice, ...] = (module.replacing(call.head, twin),)
    else:
        opening, closing = (f"{twin} ", "") if is_atom(function) else (f"{twin} (", ")")
        splices = (*module.around(function, opening, closing), module.replacing(call.head, "$"))
    return Edit(splices=splices, subject=value, what=f"use {twin} for {call.name}", promise=1)
