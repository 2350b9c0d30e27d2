"""A strict field."""

import re

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.program import Field
from labkit.commands.profile.fixing.syntax import is_atom, text_of

_ACTION = re.compile(r"->|^(IO|STM)\b|#$")
_CELL = re.compile(r"(\w+\.)*(IORef|STRef|T?MVar|TVar|T?Chan|TB?Queue|IOU?Array|Handle|ThreadId)\b")


def strict_field(field: Field) -> Edit | None:
    node, module, text = field.type, field.module, text_of(field.plain_type)
    has_strict_data = not module.pragmas.isdisjoint(("StrictData", "Strict"))
    if (
        field.is_of_newtype
        or node.type == "strict_field"
        or _ACTION.search(text)
        or _CELL.match(text)
    ):
        return None
    splices: tuple[Splice, ...]
    if node.type == "lazy_field":
        splices = (module.replacing(node.children[0], "!"),)
    elif has_strict_data:
        return None
    else:
        is_closed = is_atom(node) or node.type in ("name", "unit")
        opening, closing = ("!", "") if is_closed else ("!(", ")")
        splices = module.around(node, opening, closing)
    # A strict tail turns a stream into a whole list.
    is_recursive = bool(re.search(rf"\b{re.escape(field.owner)}\b", text))
    return Edit(
        splices=splices,
        subject=node,
        what=f"make {field.name or f'a field of {field.constructor}'} strict",
        promise=0.3 if is_recursive else 0.6 if text.startswith(("[", "String")) else 1,
        is_bold=is_recursive,
    )
