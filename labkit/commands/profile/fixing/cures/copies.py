"""A slice that is copied, so that the buffer behind it can go."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Definition, Program
from labkit.commands.profile.fixing.stores import Store, stores_in
from labkit.commands.profile.fixing.syntax import (
    bare,
    below,
    call_of,
    calls_in,
    is_atom,
    operator_of,
    part,
    parts_of,
    results_of,
    text_of,
)

_SLICED = re.compile(
    r"Data\.(Text(\.Lazy)?|ByteString(\.Lazy)?(\.Char8)?|Vector(\.Unboxed|\.Storable)?)"
)
_ONE_SLICE = re.compile(r"(take|drop)(While)?(End)?|strip(Start|End)?|dropAround|slice|init|tail")
_SLICES = re.compile(r"words|lines|split(On|With)?|chunksOf|strip(Prefix|Suffix)")
_MAKES_ITS_OWN = re.compile(r"copy|force|pack|empty|concat|unlines|unwords|replicate|Nothing")
_TYPE = re.compile(r"(?P<box>\[|Maybe )?(?:(?P<qualifier>[\w.]+)\.)?(?P<name>[A-Z]\w*)(?: \w+)?\]?")


def copies(definition: Definition, program: Program) -> Iterator[Edit]:
    module = definition.module
    for store in stores_in(definition, program):
        yield from _where_stored(store, module, program)
    result = definition.signature
    while inner := part(result, "result") or part(result, "type"):
        result = inner
    if result and (found := _home_of_type(result, module, program)):
        for clause in definition.clauses:
            lacking = _arity(definition.signature) - len(parts_of(part(clause, "patterns")))
            for value in filter(_may_be_a_slice, results_of(clause)):
                if not lacking:
                    yield _copied(value, found[0], module, 0.5, is_boxed=found[1])
                elif lacking == 1 and not any(below(clause, "lambda", "lambda_case")):
                    yield _composed(value, found[0], module, 0.5, is_boxed=found[1])
    for node, call in (each for clause in definition.clauses for each in calls_in(clause)):
        imports = module.imports_of(call.qualifier, call.name)
        home = next((each.module for each in imports if _SLICED.fullmatch(each.module)), None)
        is_boxed = bool(_SLICES.fullmatch(call.name))
        if home and (is_boxed or _ONE_SLICE.fullmatch(call.name)):
            is_whole = len(call.arguments) >= _arguments_of(call.name)
            # To copy the rest of the input at every step would take quadratic time.
            promise = 0.15 if call.name.startswith(("drop", "tail")) else 0.4
            if is_whole:
                yield _copied(node, home, module, promise, is_boxed=is_boxed)
            elif "." in (operator_of(node.parent), operator_of(node)) or not is_atom(node):
                yield _composed(node, home, module, promise, is_boxed=is_boxed)


def _may_be_a_slice(value: Node) -> bool:
    call = call_of(value)
    return value.type != "literal" and not (call and _MAKES_ITS_OWN.fullmatch(call.name))


def _arity(signature: Node | None) -> int:
    count = 0
    while signature and signature.type in ("function", "context", "forall"):
        count += signature.type == "function"
        signature = part(signature, "result") or part(signature, "type")
    return count


def _arguments_of(name: str) -> int:
    takes_one = re.fullmatch(r"words|lines|strip(Start|End)?|init|tail", name)
    return 1 if takes_one else 3 if name == "slice" else 2


def _where_stored(store: Store, module: Module, program: Program) -> Iterator[Edit]:
    value = bare(store.value)
    call = call_of(value)
    if not _may_be_a_slice(value):
        return
    if store.field:
        if found := _home_of_type(store.field.type, store.field.module, program):
            is_kept = call and call.name == store.field.name
            if not is_kept:
                yield _copied(store.value, found[0], module, 1, is_boxed=found[1])
    elif store.into in ("container", "tuple", "constructor") and call:
        selected = program.field_named(call.name)
        if selected and (found := _home_of_type(selected.type, selected.module, program)):
            yield _copied(store.value, found[0], module, 0.9, is_boxed=found[1])
        elif not call.arguments and (home := _home_of_variable(value, module)):
            yield _copied(store.value, home, module, 0.5, is_boxed=False)


def _home_of_variable(variable: Node, module: Module) -> str | None:
    """It may be a slice if it is bound in a file that works with one sort of them."""
    homes = [each.module for each in module.imports if _SLICED.fullmatch(each.module)]
    top = next(
        (each for each in module.declarations if each.end_byte >= variable.end_byte), variable
    )
    for binding in below(top, "bind"):
        if text_of(part(binding, "name")) == text_of(variable):
            values = map(call_of, results_of(binding))
            if any(each and each.name in ("length", "read", "+", "-", "*") for each in values):
                return None
    return homes[0] if homes else None


def _home_of_type(node: Node, module: Module, program: Program) -> tuple[str, bool] | None:
    """The module of a type of slices, and whether they are in a list or a Maybe."""
    found = _TYPE.fullmatch(text_of(node).strip("!~()"))
    if not found:
        return None
    name, is_boxed = found["name"], bool(found["box"])
    if name in ("Text", "ByteString", "Vector"):
        imports = module.imports_of(found["qualifier"] or "", name)
        homes = [each.module for each in imports if _SLICED.fullmatch(each.module)]
        return next((each for each in homes if name in each), f"Data.{name}"), is_boxed
    for other in program.modules.values():
        for synonym in (each for each in other.declarations if each.type == "type_synonym"):
            meant = part(synonym, "type")
            is_meant = text_of(part(synonym, "name")) == name and name not in text_of(meant)
            if meant and is_meant and (home := _home_of_type(meant, other, program)):
                return home[0], home[1] or is_boxed
    return None


def _copier(home: str, module: Module, *, is_boxed: bool) -> tuple[str, tuple[Splice, ...]]:
    name, plain = "force" if "Vector" in home else "copy", home.removesuffix(".Char8")
    spelled = module.spelling(name, [plain, f"{plain}.Char8"])
    needs: tuple[Splice, ...] = ()
    if not spelled:
        alias = "".join(reversed(plain.split(".")[1:]))
        spelled = f"{alias}.{name}"
        needs = (module.importing(plain, f"import qualified {plain} as {alias}"),)
    if is_boxed:  # a copy that is still a thunk holds its slice
        spelled = f"(\\copies -> foldr seq copies copies) . fmap {spelled}"
    return spelled, needs


def _copied(value: Node, home: str, module: Module, promise: float, *, is_boxed: bool) -> Edit:
    copy, needs = _copier(home, module, is_boxed=is_boxed)
    copy = f"({copy})" if is_boxed else copy
    opening, closing = (f"{copy} ", "") if is_atom(value) else (f"{copy} (", ")")
    if value.parent and value.parent.type == "apply":
        opening, closing = f"({opening}", f"{closing})"
    return _edit(module.around(value, opening, closing), needs, value, promise)


def _composed(function: Node, home: str, module: Module, promise: float, *, is_boxed: bool) -> Edit:
    copy, needs = _copier(home, module, is_boxed=is_boxed)
    return _edit(module.enclosing(function, f"{copy} . "), needs, function, promise)


def _edit(
    splices: tuple[Splice, ...], needs: tuple[Splice, ...], value: Node, promise: float
) -> Edit:
    return Edit(
        splices=splices,
        needs=needs,
        subject=value,
        what="copy the slice",
        promise=promise,
        sort="copying",
        is_bold=promise < 0.2,
        guesses_a_type=True,
    )
