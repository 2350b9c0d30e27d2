"""The strict twin of a function or a module, and the twin that collects no results."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.modules import Import, Module
from labkit.commands.profile.fixing.program import Definition, Program
from labkit.commands.profile.fixing.syntax import (
    Call,
    above,
    bare,
    below,
    call_of,
    calls_in,
    operator_of,
    part,
    text_of,
)

_PRIMED = re.compile(
    r"foldl1?|foldMap|scanl|iterate|modify(IORef|STRef|TVar|Array)?|atomicModifyIORef"
)
# Only containers' own modules have these twins.
_PRIMED_IF_QUALIFIED = re.compile(r"foldr|fold[lr]WithKey|ifoldl")
_COLLECTING = re.compile(r"mapM|forM|traverse|for|sequenceA?|replicateM|zipWithM")
_COMMUTING = ("(+)", "(*)", "max", "min")
# Where the twins of the Prelude's functions are.
_HOMES = {
    "foldl'": ("Data.List", "Data.Foldable"),
    "foldl1'": ("Data.List",),
    "scanl'": ("Data.List",),
    "iterate'": ("Data.List",),
    "foldMap'": ("Data.Foldable",),
    "traverse_": ("Data.Foldable",),
    "sequenceA_": ("Data.Foldable",),
    "for_": ("Data.Foldable",),
    "<$!>": ("Control.Monad",),
}
_PRELUDE_HAS_STRICT_FOLD = (9, 10)
_LAZY_MAP = re.compile(r"(Data\.(?:Int|Hash)?Map)(?:\.Lazy)?")
_FILLS_A_MAP = re.compile(r"(insert|adjust|alter|update|map|from|singleton|\w+With).*")
_LAZY_MONADS = {
    r"(Control\.Monad(?:\.Trans)?\.(?:State|RWS))(?:\.Lazy)?": "Strict",
    r"(Control\.Monad(?:\.Trans)?\.(?:Writer|RWS))(?:\.Lazy|\.Strict)?": "CPS",
}
_USES_A_MONAD = re.compile(r"modify'?|put|state|tell|(run|exec|eval)(State|Writer|RWS)T?")
_READS = re.compile(r"h?[gG]et([A-Z]\w*)?|(read|take)(IORef|STRef|T?MVar|TVar(IO)?|T?Chan|File)")


def twins(definition: Definition, program: Program) -> Iterator[Edit]:
    module = definition.module
    for node, call in (each for clause in definition.clauses for each in calls_in(clause)):
        if call.qualifier or call.name not in program.named:
            yield from _of_function(node, call, module, program)
            yield from _of_map_module(node, call, module)
            if _USES_A_MONAD.fullmatch(call.name):
                yield from _of_monad_modules(node, module, program)


def _of_function(node: Node, call: Call, module: Module, program: Program) -> Iterator[Edit]:
    name, first = call.name, text_of(next(iter(call.arguments), None))
    homes = [each.module for each in module.imports_of(call.qualifier, name) if call.qualifier]
    is_containers = any(re.search("Map|Set|Seq|Vector", each) for each in homes)
    is_of_sequences = "Data.Sequence" in homes
    if (
        _PRIMED.fullmatch(name)
        or (is_containers and _PRIMED_IF_QUALIFIED.fullmatch(name))
        or (is_of_sequences and name == "adjust")
    ):
        twin, promise = f"{name}'", 0.5 if name.startswith(("foldr", "foldMap")) else 1
    elif name == "foldr" and first in _COMMUTING:
        twin, promise = "foldl'", 0.7
    elif name in ("<$>", "fmap") and len(call.arguments) == 2 and _is_action(node, call):
        twin, promise = "<$!>", 0.5
    elif _COLLECTING.fullmatch(name) and call.arguments:
        yield from _discarding(node, call, module, program)
        return
    else:
        return
    splices, needs = _renaming(call, twin, module, program)
    what = f"use {twin} for {name}"
    yield Edit(
        splices=splices, needs=needs, subject=node, what=what, promise=promise, guesses_a_type=True
    )


def _is_action(node: Node, mapping: Call) -> bool:
    """Whether it is likely to map over an action, and not over a container."""
    if operator_of(mapping.arguments[1]) == "<*>":
        return False
    source = call_of(bare(mapping.arguments[1]))
    if source and _READS.fullmatch(source.name):
        return True
    for outer in above(node):
        is_statement = outer.type == "exp" or (outer.type == "bind" and not part(outer, "match"))
        call = call_of(outer) if outer.type in ("apply", "infix") else None
        if is_statement or call or outer.type not in ("parens", "lambda"):
            return is_statement or bool(call and _COLLECTING.fullmatch(call.name))
    return False


def _discarding(node: Node, call: Call, module: Module, program: Program) -> Iterator[Edit]:
    """`mapM` keeps every result, on the stack, even if nobody wants them."""
    while node.parent and node.parent.type == "parens":
        node = node.parent
    parent, removed = node.parent, list[Splice]()
    if not parent:
        return
    outer = call_of(parent)
    if parent.type == "bind" and text_of(part(parent, "pattern")).startswith("_"):
        if module.line_at(parent.start_byte) == module.line_at(node.start_byte):
            removed = [Splice(module.file, parent.start_byte, node.start_byte, "")]
    elif parent.type == "exp":
        if parent.parent and parent.parent.children_by_field_name("statement")[-1:] == [parent]:
            return
    elif operator_of(parent) in (">>", "*>"):
        if part(parent, "left_operand") != node:
            return
    elif not (outer and outer.name in ("void", "forkIO", "forever")):
        return
    splices, needs = _renaming(call, f"{call.name}_", module, program)
    yield Edit(
        splices=(*removed, *splices),
        needs=needs,
        subject=node,
        what=f"use {call.name}_ for {call.name}",
        promise=1,
        sort="discarding",
        guesses_a_type=True,
    )


def _renaming(
    call: Call, twin: str, module: Module, program: Program
) -> tuple[tuple[Splice, ...], tuple[Splice, ...]]:
    """The splice, and the import that it needs."""
    spelled = f"{call.qualifier}.{twin}" if call.qualifier else twin
    needs: tuple[Splice, ...] = ()
    listing = [each for each in module.imports_of(call.qualifier, call.name) if each.listed]
    in_prelude = twin == "foldl'" and program.ghc_version >= _PRELUDE_HAS_STRICT_FOLD
    if twin in _HOMES and not call.qualifier:
        if known := twin if in_prelude else module.spelling(twin, _HOMES[twin]):
            spelled = known
        else:
            home, item = _HOMES[twin][0], twin if twin[0].isalpha() else f"({twin})"
            needs = (module.importing(home, f"import {home} ({item})"),)
    elif listing and not any(each.gives(twin) for each in listing):
        needs = (_listing_too(listing[0], call.name, twin, module),)
    if call.name == "fmap":
        spelled = f"({spelled})"
    return (module.replacing(call.head, spelled),), needs


def _listing_too(listing: Import, name: str, twin: str, module: Module) -> Splice:
    """In place of the old name if this was its only use, lest GHC warn of that."""
    item = next(each for each in listing.listed or () if text_of(each).strip("()") == name)
    uses = (each for top in module.declarations for each in below(top, "variable"))
    is_still_used = sum(text_of(each) == name for each in uses) > 1
    return module.replacing(item, f"{name}, {twin}" if is_still_used else twin)


def _of_map_module(node: Node, call: Call, module: Module) -> Iterator[Edit]:
    if not _FILLS_A_MAP.fullmatch(call.name):
        return
    for each in module.imports_of(call.qualifier, call.name):
        if found := _LAZY_MAP.fullmatch(each.module):
            twin = f"{found[1]}.Strict"
            splices = (_importing_instead(each, twin, module),)
            yield Edit(splices=splices, subject=node, what=f"import {twin}", promise=1)


def _of_monad_modules(node: Node, module: Module, program: Program) -> Iterator[Edit]:
    """The twin has other types, so every file has to change at once."""
    for pattern, suffix in _LAZY_MONADS.items():
        found = [
            (_importing_instead(each, f"{stem[1]}.{suffix}", other), f"{stem[1]}.{suffix}")
            for other in program.modules.values()
            for each in other.imports
            if (stem := re.fullmatch(pattern, each.module))
        ]
        if any(splice.file == module.file for splice, _ in found):
            yield Edit(
                splices=tuple(splice for splice, _ in found),
                subject=node,
                what=f"import {found[0][1]}",
                promise=0.9,
                guesses_a_type=True,
            )


def _importing_instead(old: Import, twin: str, module: Module) -> Splice:
    name = part(old.node, "module") or old.node
    is_spelled_out = old.is_qualified and not part(old.node, "alias")
    return module.replacing(name, f"{twin} as {old.module}" if is_spelled_out else twin)
