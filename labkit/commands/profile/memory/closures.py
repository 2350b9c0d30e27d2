"""What each info table of a snapshot stands for, in the user's own names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path

from labkit.commands.profile.memory.facts import Step
from labkit.commands.profile.memory.own_types import OwnType, OwnTypes
from labkit.commands.profile.source import file_and_line
from labkit.haskell.info_tables import InfoTable
from labkit.haskell.sampler.frames import Role
from labkit.haskell.sampler.log import Loaded
from labkit.haskell.sampler.own_code import OwnCode
from labkit.haskell.sampler.places import Places


class Sort(Enum):
    CONSTRUCTOR = auto()
    FUNCTION = auto()
    THUNK = auto()
    TOP_LEVEL = auto()
    FRAME = auto()
    UPDATE_FRAME = auto()
    CELL = auto()
    ARRAY = auto()
    BYTES = auto()
    THREAD = auto()
    STACK = auto()
    OTHER = auto()


# By the numbers in the runtime's ClosureTypes.h.
_CLOSURE_TYPES = [
    (range(1, 8), Sort.CONSTRUCTOR, "constructor"),
    ([*range(8, 15), 25], Sort.FUNCTION, "function"),
    ([*range(15, 21), 22, 24], Sort.THUNK, "thunk"),
    ([21], Sort.TOP_LEVEL, "top-level value"),
    ([33], Sort.UPDATE_FRAME, "stack frame"),
    ([29, 30, 31, 32, 34, 35, 36, 55, 56, 57], Sort.FRAME, "stack frame"),
    ([26, 64], Sort.OTHER, "suspended computation"),
    ([38], Sort.OTHER, "thunk under evaluation"),
    ([39, 40], Sort.CELL, "MVar"),
    ([41], Sort.CELL, "TVar"),
    ([47, 48], Sort.CELL, "IORef"),
    ([42], Sort.BYTES, "byte array"),
    ([43, 44, 45, 46, 59, 60, 61, 62], Sort.ARRAY, "array"),
    ([49], Sort.OTHER, "weak pointer"),
    ([52], Sort.THREAD, "thread"),
    ([53], Sort.STACK, "stack"),
    ([63], Sort.OTHER, "compact region"),
]
# A library's constructors go by the name of the type that its users know.
_LIBRARY_TYPES = [
    (r"Data\.(Map|IntMap|Set|IntSet|HashMap|Text|ByteString|Vector|Tree)\b.*", r"\1"),
    (r"Data\.Sequence\..*", "Seq"),
    (r"Control\.Concurrent\.(?:STM\.)?(Chan|TChan|TQueue|TBQueue)\..*", r"\1"),
    (r"GHC\.Types\.:", "list"),
    (r"GHC\.Tuple\..*", "tuple"),
    (r"GHC\..*\.STRef", "IORef"),
    (r"GHC\..*\.Just", "Maybe"),
    (r"GHC\..*\.(?:Left|Right)", "Either"),
    (r"GHC\..*\.(?:PlainPtr|MallocPtr|PlainForeignPtr)", "ForeignPtr"),
    (r"(?:GHC\..*Arr|Data\.Array\.Base)\.\w*Array", "array"),
    (r"GHC\..*\.I(\d*)#", r"Int\1"),
    (r"GHC\..*\.W(\d*)#", r"Word\1"),
    (r"GHC\.Types\.D#", "Double"),
    (r"GHC\.Types\.F#", "Float"),
    (r"GHC\.Types\.C#", "Char"),
    (r"GHC\.Num\.(Integer|Natural)\..*", r"\1"),
    (r"GHC\.(?:Internal\.)?(?:MVar|Conc\.Sync|IO\.Handle\.Types)\.(\w+)", r"\1"),
]
_NOT_CODE = re.compile(r"(?:data|newtype|type) |$")


@dataclass(frozen=True, kw_only=True)
class Closure:
    """`place` is the user's code that makes it, or that waits in it. If there is none, `library`
    may name a library's. `type` is that of a thunk's value, where GHC has recorded it."""

    sort: Sort
    noun: str
    own_type: OwnType | None = None
    place: Step | None = None
    library: str = ""
    type: str = ""

    @property
    def maker(self) -> Step | None:
        """The user's code, or else a library's."""
        return self.place or (Step(name=self.library) if self.library else None)

    @property
    def is_record(self) -> bool:
        """Whether it is a constructor of the user's or a library's own, and no common container."""
        return bool(self.own_type) or (self.sort is Sort.CONSTRUCTOR and "." in self.noun)


_ROOT = Closure(sort=Sort.OTHER, noun="closure")


class Closures:
    def __init__(
        self, program: Path, tables: Mapping[int, InfoTable], own: OwnCode, types: OwnTypes
    ) -> None:
        self.own, self.types, self._tables = own, types, tables
        self._places = Places(Loaded(program, 0, 0, 0, 0), own, is_program=True)
        self.of = cache(self._closure)

    def _closure(self, code: int) -> Closure:
        if not (table := self._tables.get(code)):
            return _ROOT
        matching = (each[1:] for each in _CLOSURE_TYPES if table.closure_type in each[0])
        sort, noun = next(matching, (Sort.OTHER, "runtime object"))
        place = self._recorded_place(table)
        if sort is Sort.CONSTRUCTOR:
            name = re.sub(r"^[\w.-]+:(?=[A-Z])", "", table.constructor)
            own_type = self.types.constructor(name, table.pointers)
            noun = own_type.constructor.name if own_type else _library_type(name)
            return Closure(sort=sort, noun=noun, own_type=own_type, place=place)
        library = ""
        if not place and sort in (Sort.FUNCTION, Sort.THUNK, Sort.TOP_LEVEL, Sort.FRAME):
            frame = self._places.frames_at(code, is_frame=False)[-1]
            if frame.file:
                place = self._named(f"{frame.file}:{frame.line}", "")
            elif frame.role is Role.LIBRARY:
                library = frame.name.removesuffix(" (or near it)").removeprefix("local code in ")
        is_plain = re.fullmatch(r"[A-Z\[(][\w \[\](),]{0,40}", table.type)
        type_name = table.type if is_plain else ""
        return Closure(sort=sort, noun=noun, place=place, library=library, type=type_name)

    def _recorded_place(self, table: InfoTable) -> Step | None:
        return self._named(table.source.removeprefix("./"), table.label)

    def _named(self, source: str, label: str) -> Step | None:
        """GHC's label may be that of other code which was inlined here, so the source decides."""
        path, line = file_and_line(source) or ("", 0)
        if not (file := self.own.file(path)):
            return None
        definition = file.definitions.at(line)
        if _NOT_CODE.match(definition):
            return None
        is_local = label.startswith(f"{definition}.") and "$" not in label
        return Step(name=label if is_local else definition, source=file.name + source[len(path) :])


def _library_type(constructor: str) -> str:
    for pattern, name in _LIBRARY_TYPES:
        if found := re.fullmatch(pattern, constructor):
            return found.expand(name)
    return constructor
