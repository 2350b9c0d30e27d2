"""Flags and pragmas that keep GHC from sharing a value which is cheaper to make again."""

from collections.abc import Iterator

from labkit.commands.profile.fixing.edits import Edit
from labkit.commands.profile.fixing.program import Definition, Program
from labkit.commands.profile.fixing.syntax import below, text_of

_FLAGS = {"-fno-full-laziness": 1.0, "-fno-cse": 0.5}


def no_floating(definition: Definition, _: Program) -> Iterator[Edit]:
    module, first = definition.module, definition.clauses[0]
    for flag, promise in _FLAGS.items():
        if flag not in module.pragmas:
            splices = (module.pragma(f"OPTIONS_GHC {flag}"),)
            what = f"compile with {flag}"
            yield Edit(splices=splices, subject=first, what=what, promise=promise, sort="floating")
    if _is_plain_value(definition):
        splices = (module.line_above(first, f"{{-# INLINE {definition.name} #-}}"),)
        what = f"make {definition.name} again at each use"
        yield Edit(splices=splices, subject=first, what=what, promise=0.4, sort="floating")


def _is_plain_value(definition: Definition) -> bool:
    """A second copy of a global variable would be another variable."""
    name, first = definition.name, definition.clauses[0]
    signature = text_of(definition.signature)
    if first.type != "bind" or not name.isidentifier() or "->" in signature or "IO" in signature:
        return False
    is_recursive = sum(text_of(each) == name for each in below(first, "variable")) > 1
    has_pragma = f"INLINE {name} ".encode() in definition.module.text
    is_unsafe = any(each.startswith("unsafe") for each in definition.mentions)
    return name != "main" and not (is_recursive or has_pragma or is_unsafe)
