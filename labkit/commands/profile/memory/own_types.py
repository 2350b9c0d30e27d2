"""The user's own constructors, by the names that closures have, and their fields."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from labkit.commands.profile.source import file_and_line
from labkit.haskell.data_declarations import (
    Constructor,
    Field,
    expanded,
    pointer_fields,
    read_declarations,
    type_names,
)
from labkit.haskell.sampler.own_code import OwnFile

# The names in a field's type that stand for closures on a path, and the nouns of those closures.
_CONTAINERS = {
    name: name
    for name in (
        *("IORef", "MVar", "TVar", "Chan", "TChan", "TQueue", "TBQueue"),
        *("Map", "IntMap", "HashMap", "Set", "IntSet", "Seq"),
    )
} | {"[": "list", "STRef": "IORef", "TMVar": "TVar", "Array": "array", "IOArray": "array"}

_STRINGS = ("String", "FilePath")


@dataclass(frozen=True)
class OwnField:
    file: str
    constructor: Constructor
    field: Field | None

    @property
    def name(self) -> str:
        return self.field.name if self.field and self.field.name else self.constructor.name

    @property
    def source(self) -> str:
        return f"{self.file}:{(self.field or self.constructor).line}"

    @property
    def phrase(self) -> str:
        owner, fields = self.constructor.name, self.constructor.fields
        if not self.field:
            return f"a field of `{owner}`"
        if self.field.name:
            return f"the field `{self.field.name}` of `{owner}`"
        number = next(place for place, each in enumerate(fields, 1) if each is self.field)
        return f"field {number} of `{owner}`"


@dataclass(frozen=True)
class OwnType:
    """`pointers` has the field of each, if the layout could be told from the source."""

    file: str
    constructor: Constructor
    pointers: Sequence[Field] | None

    def field_at(self, pointer: int) -> OwnField:
        fields = (self.pointers or [])[pointer : pointer + 1]
        return OwnField(self.file, self.constructor, fields[0] if fields else None)


class OwnTypes:
    def __init__(self, files: Sequence[OwnFile]) -> None:
        self.files = files
        self._constructors: dict[str, tuple[str, Constructor]] = {}
        self._aliases: dict[str, Sequence[str]] = dict.fromkeys(_STRINGS, ("[", "Char"))
        for file in files:
            declared = read_declarations(file.name, "\n".join(file.lines).encode())
            self._aliases |= declared.aliases
            for each in declared.constructors:
                self._constructors.setdefault(f"{file.module}.{each.name}", (file.name, each))

    def constructor(self, qualified: str, pointers: int) -> OwnType | None:
        if qualified not in self._constructors:
            return None
        file, constructor = self._constructors[qualified]
        return OwnType(file, constructor, pointer_fields(constructor, pointers, self._aliases))

    def slice_fields(self) -> set[str]:
        fields = (field for _, each in self._constructors.values() for field in each.fields)
        slices = (["Text"], ["ByteString"])
        return {each.name for each in fields if expanded(each.types, self._aliases) in slices}

    def line_at(self, source: str) -> str:
        name, line = file_and_line(source) or ("", 0)
        return "".join(each.lines[line - 1] for each in self.files if each.name == name)

    def only_lazy_field_for(self, type_text: str, made_at: str) -> OwnField | None:
        """For thunks of that type. One as common as Int must also be named where they are made."""
        wanted = expanded(type_names(type_text), self._aliases)
        words = set(re.findall(r"[\w']+", self.line_at(made_at)))
        is_telling = any(each.type in wanted for _, each in self._constructors.values())
        found = [
            OwnField(file, constructor, field)
            for file, constructor in self._constructors.values()
            for field in constructor.fields
            if wanted and not field.is_strict and expanded(field.types, self._aliases) == wanted
            if (is_telling and len(wanted) > 1) or {field.name, constructor.name} & words
        ]
        return found[0] if len(found) == 1 else None

    def only_field_for(self, nouns: Sequence[str], inside: Collection[str]) -> OwnField | None:
        """The optimiser takes records apart, and erases newtypes. A value's type may still tell.

        `nouns` are its containers from the outside in, and `inside` the user's types below them.
        """
        seen = [noun for noun in nouns if noun in _CONTAINERS.values()]
        if not seen or (seen == ["list"] and not inside):
            return None
        own_types = {each.type for _, each in self._constructors.values()}
        same, wider = [], []
        for file, constructor in self._constructors.values():
            for field in constructor.fields:
                names = expanded(field.types, self._aliases)
                containers = [_CONTAINERS[name] for name in names if name in _CONTAINERS]
                if containers[: len(seen)] != seen or names[0] not in _CONTAINERS:
                    continue
                mentioned = own_types.intersection(names)
                if mentioned == set(inside):
                    same.append(OwnField(file, constructor, field))
                elif not inside:
                    wider.append(OwnField(file, constructor, field))
        found = same or wider
        return found[0] if len(found) == 1 else None
