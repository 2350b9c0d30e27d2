"""A bang on a parameter, on a binding, or on a part of a pattern."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Definition, Program
from labkit.commands.profile.fixing.stores import stores_in
from labkit.commands.profile.fixing.syntax import (
    bare,
    below,
    call_of,
    calls_in,
    expressions,
    name_of,
    parameters_of,
    part,
    parts_of,
    results_of,
    text_of,
)

_NOT_DATA = ("lambda", "lambda_case", "do", "literal", "left_section", "right_section")


def bangs(definition: Definition, program: Program) -> Iterator[Edit]:
    if "Strict" in definition.module.pragmas:
        return
    values = [bare(each.value) for each in stores_in(definition, program)]
    maker = _Bangs(definition.module, [each for each in values if each.type == "variable"])
    functions: dict[tuple[int, str], list[Node]] = defaultdict(list)
    for node in (each for clause in definition.clauses for each in expressions(clause)):
        if node.type == "function" and node.parent:
            functions[node.parent.id, name_of(node)].append(node)
        if node.type in ("function", "lambda", "alternative"):
            yield from maker.in_patterns(node)
        elif node.type == "bind" and node not in definition.clauses:
            yield from maker.on_binding(node)
    for clauses in functions.values():
        yield from maker.on_accumulators(clauses)


class _Bangs:
    def __init__(self, module: Module, stored: Sequence[Node]) -> None:
        self._module, self._stored = module, stored

    def on_accumulators(self, clauses: Sequence[Node]) -> Iterator[Edit]:
        """One edit for each parameter, in those clauses that pass on something new for it."""
        changed: dict[int, list[Node]] = defaultdict(list)
        for clause in clauses:
            calls = [call for _, call in calls_in(clause) if call.name == name_of(clause)]
            for place, parameter in enumerate(parameters_of(clause)):
                passed = [each for call in calls for each in call.arguments[place : place + 1]]
                is_new = any(text_of(each) != text_of(parameter) for each in passed)
                if is_new and parameter.type == "variable":
                    changed[place].append(parameter)
        for parameters in changed.values():
            yield self._edit(parameters, parameters[0].parent or parameters[0], 0.9)

    def in_patterns(self, scope: Node) -> Iterator[Edit]:
        patterns = parameters_of(scope) or scope.children_by_field_name("pattern")
        # A step from a tuple to a tuple is most often that of a fold.
        is_step = any(each.type == "tuple" for each in expressions(scope))
        for pattern in patterns:
            if pattern.type == "variable" and self._is_stored(pattern, scope):
                yield self._edit([pattern], scope, 0.35)
            elif pattern.type == "variable" and _is_operand(pattern, scope):
                yield self._edit([pattern], scope, 0.12)
            for variable in _inside_lazy_boxes(pattern):
                promise = 0.8 if is_step else 0.4 if self._is_stored(variable, scope) else 0.15
                yield self._edit([variable], scope, promise)
            for lazy in below(pattern, "irrefutable"):
                splices = (self._module.replacing(lazy.children[0], ""),)
                what = f"match {text_of(lazy)[1:]} at once"
                yield Edit(splices=splices, subject=scope, what=what, promise=0.5, is_bold=True)

    def on_binding(self, binding: Node) -> Iterator[Edit]:
        pattern = part(binding, "name") or part(binding, "pattern")
        is_statement = part(binding, "match") is None
        scope = binding.parent if is_statement else _scope_of(binding)
        if not pattern or not scope or pattern.type in ("wildcard", "irrefutable"):
            return
        if not is_statement and all(each.type in _NOT_DATA for each in results_of(binding)):
            return
        # What is bound by `where` is then evaluated under every guard.
        is_bold = not is_statement and len(scope.children_by_field_name("match")) > 1
        is_bold |= any(_is_stream(each) for each in results_of(binding))
        if pattern.type == "variable":
            promise = 0.7 if self._is_stored(pattern, scope) else 0.15 if is_statement else 0.25
            yield self._edit([pattern], binding, promise, is_bold=is_bold)
        elif variables := list(_inside_lazy_boxes(pattern)):
            outer = [] if is_statement or pattern.type != "tuple" else [pattern]
            promise = 0.7 if any(self._is_stored(each, scope) for each in variables) else 0.4
            yield self._edit([*outer, *variables], binding, promise, is_bold=bool(outer))
        elif not is_statement and pattern.type in ("apply", "record", "parens"):
            opening, closing = ("!", "") if pattern.type == "parens" else ("!(", ")")
            yield Edit(
                splices=self._module.around(pattern, opening, closing),
                needs=self._module.bang_patterns,
                subject=binding,
                what=f"match {text_of(pattern)} at once",
                promise=0.4,
                is_bold=True,
            )

    def _is_stored(self, variable: Node, scope: Node) -> bool:
        return any(
            each.text == variable.text and scope.start_byte <= each.start_byte < scope.end_byte
            for each in self._stored
        )

    def _marked(self, pattern: Node, mark: str) -> Splice:
        """A variable is rewritten, so that a second bang on it clashes with the first."""
        if pattern.type == "variable":
            return self._module.replacing(pattern, mark + self._module.source_of(pattern))
        return self._module.before(pattern, mark)

    def _edit(
        self, patterns: Sequence[Node], subject: Node, promise: float, *, is_bold: bool = False
    ) -> Edit:
        module = self._module
        # After an operator or a backslash, a bang would become part of it.
        gaps = [module.text[each.start_byte - 1 : each.start_byte] for each in patterns]
        marks = ["!" if gap in b" \t\n([{,;" else " !" for gap in gaps]
        return Edit(
            splices=tuple(map(self._marked, patterns, marks)),
            needs=module.bang_patterns,
            subject=subject,
            what=f"put a bang on {text_of(patterns[0])}",
            promise=promise,
            is_bold=is_bold,
        )


def _scope_of(binding: Node) -> Node | None:
    owner = binding.parent.parent if binding.parent else None
    return owner.parent if owner and owner.type == "let" else owner


def _inside_lazy_boxes(pattern: Node) -> Iterator[Node]:
    """The variables in tuples and in `Just`, whose fields cannot be made strict."""
    for box in below(pattern, "tuple", "apply"):
        call = call_of(box)
        is_box = box.type == "tuple" or (call and call.name in ("Just", "Left", "Right"))
        yield from (each for each in parts_of(box) if is_box and each.type == "variable")


def _is_operand(variable: Node, scope: Node) -> bool:
    """Whether something is computed from it. A function that is only called gains nothing."""
    passed = (each for _, call in calls_in(scope) for each in call.arguments)
    return any(each.text == variable.text for each in passed)


def _is_stream(node: Node) -> bool:
    """A bang on a list keeps it from being fused away, and evaluates little."""
    return node.type in ("arithmetic_sequence", "list_comprehension")
