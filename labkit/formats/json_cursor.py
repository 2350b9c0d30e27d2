"""Walk through JSON a value at a time, so that a cut file gives its beginning, and a large one is
never held as Python objects. The `json` module decodes the values.

ijson does not serve: it gives a cut number as a whole one, and says of no error where it is.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

# What decoding raises for JSON that is cut, damaged, or nested beyond Python's limit.
JSON_ERRORS = (ValueError, RecursionError)

_SPACE = re.compile(r"\s*+")
_DECODER = json.JSONDecoder()
_BATCH_CHARACTERS = 2**16


class Cursor:
    """After `keys` or `items` yields, the caller takes that value, by any of these methods."""

    def __init__(self, text: str, place: int, first_line: int) -> None:
        self._text, self._place, self._first_line = text, place, first_line

    @property
    def line(self) -> int:
        return self._first_line + self._text.count("\n", 0, self._place)

    def value(self) -> Any:
        self._skip_space()
        try:
            value, self._place = _DECODER.raw_decode(self._text, self._place)
        except json.JSONDecodeError as error:
            self._place = error.pos
            raise
        return value

    def keys(self, *, is_inside: bool = False) -> Iterator[str]:
        """An object's. The cursor `is_inside` if it is at the first key."""
        if not is_inside:
            self._expect("{")
        for _ in self._members("}"):
            key = self.value()
            self._expect(":")
            yield str(key)

    def items(self) -> Iterator[None]:
        self._expect("[")
        return self._members("]")

    def scalars(self) -> Iterator[list[Any]]:
        """An array of numbers, in batches. A number at which the text is cut is left out."""
        self._expect("[")
        while True:
            batch = self._text[self._place : self._place + _BATCH_CHARACTERS]
            values, end, _ = batch.partition("]")
            if not end:
                values, comma, _ = batch.rpartition(",")
                if not comma:
                    raise ValueError("the array has no end")
            yield json.loads(f"[{values}]")
            self._place += len(values) + 1
            if end:
                return

    def _members(self, closing: str) -> Iterator[None]:
        if not self._takes(closing):
            yield
            while self._takes(","):
                yield
            self._expect(closing)

    def _skip_space(self) -> None:
        if space := _SPACE.match(self._text, self._place):
            self._place = space.end()

    def _takes(self, mark: str) -> bool:
        self._skip_space()
        if is_there := self._text.startswith(mark, self._place):
            self._place += 1
        return is_there

    def _expect(self, mark: str) -> None:
        if not self._takes(mark):
            raise ValueError(f"expected {mark}")


def documents(text: str, first_key: re.Pattern[str]) -> Iterator[Cursor]:
    """A cursor at each match of `first_key`, which sees no further than the next."""
    starts = (found.start() for found in first_key.finditer(text))
    line, counted_to = 1, 0
    for start, end in pairwise(chain(starts, [len(text)])):
        if end == len(text):  # mostly the only one, which is then not copied
            yield Cursor(text, start, 1)
        else:
            line, counted_to = line + text.count("\n", counted_to, start), start
            yield Cursor(text[start:end], 0, line)


def printable_name(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or terminal takes."""
    return name.encode(errors="replace").decode()
