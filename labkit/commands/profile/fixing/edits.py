"""An edit as a few splices into source files, and the text that several edits give together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from labkit.commands.profile.fixing.tabs import with_tabs_of

Sort = Literal["strictness", "copying", "floating", "discarding"]


class Splice(NamedTuple):
    """Puts `text` in place of the bytes from `start` to `end`.

    One that opens a bracket around so many bytes has them in `opens`, and its twin in `closes`.
    """

    file: str
    start: int
    end: int
    text: str
    opens: int = 0
    closes: int = 0


@dataclass(frozen=True, kw_only=True)
class Edit:
    """`promise`, from 0 to 1, is how often such an edit is the cure, where `subject` is guilty.

    `needs` are pragmas and imports, which edits can share. One that `is_bold` may evaluate
    something endless or unused, and one that `guesses_a_type` may not compile.
    """

    splices: tuple[Splice, ...]
    needs: tuple[Splice, ...] = field(default=(), compare=False)
    subject: Node = field(compare=False, repr=False)
    what: str = field(compare=False)
    promise: float = field(compare=False)
    sort: Sort = field(default="strictness", compare=False)
    is_bold: bool = field(default=False, compare=False)
    guesses_a_type: bool = field(default=False, compare=False)

    @property
    def file(self) -> str:
        return self.splices[0].file


@dataclass(frozen=True)
class Edited:
    """`spans` has the bytes of the new text over which each edit reaches, by file."""

    texts: Mapping[str, bytes]
    spans: Mapping[str, Mapping[Edit, tuple[int, int]]]


class Original(NamedTuple):
    """`text` is what was `written`, without tabs. Splices and spans count its bytes.

    `blocks` are the layout blocks of several lines, whose lines have to move together.
    """

    written: bytes
    text: bytes
    blocks: Sequence[tuple[int, int]]


def apply_edits(edits: Sequence[Edit], originals: Mapping[str, Original]) -> Edited:
    """Of two edits that rewrite the same text, the later is left out."""
    chosen: list[Edit] = []
    for edit in edits:
        if not any(_clash(edit, other) for other in chosen):
            chosen.append(edit)
    owned: list[tuple[Splice, Edit | None]] = [(s, each) for each in chosen for s in each.splices]
    owned += [(need, None) for need in sorted({need for each in chosen for need in each.needs})]
    texts, spans = {}, {}
    for file in sorted({splice.file for splice, _ in owned}):
        here = [pair for pair in owned if pair[0].file == file]
        splices, original = [splice for splice, _ in here], originals[file]
        text, spans[file] = _spliced(original.text, [*here, *_realigning(splices, original)])
        texts[file] = _with_tabs(text, splices, original)
    return Edited(texts, spans)


def _with_tabs(text: bytes, splices: Iterable[Splice], original: Original) -> bytes:
    """A splice that has a line break is a whole new line. No other changes the count of lines."""
    written = original.written.split(b"\n")
    for start in sorted((each.start for each in splices if "\n" in each.text), reverse=True):
        written.insert(original.text.count(b"\n", 0, start), b"")
    return b"\n".join(with_tabs_of(*pair) for pair in zip(written, text.split(b"\n"), strict=True))


def _clash(one: Edit, other: Edit) -> bool:
    return any(
        a.file == b.file and a.start < b.end and b.start < a.end
        for a in (*one.splices, *one.needs)
        for b in (*other.splices, *other.needs)
        if a != b or a in one.splices
    )


def _spliced(
    text: bytes, owned: Sequence[tuple[Splice, Edit | None]]
) -> tuple[bytes, dict[Edit, tuple[int, int]]]:
    def order(number: int) -> tuple[int, ...]:
        """At one place, inner brackets close first, and outer ones open first."""
        splice = owned[number][0]
        if splice.closes:
            return splice.start, 0, splice.closes, -number
        if splice.opens:
            return splice.start, 2, -splice.opens, number
        return splice.start, 1 if splice.start == splice.end else 3, 0, number

    new, copied_to = bytearray(), 0
    spans: dict[Edit, tuple[int, int]] = {}
    for splice, edit in (owned[number] for number in sorted(range(len(owned)), key=order)):
        new += text[copied_to : splice.start]
        start, copied_to = len(new), max(splice.end, copied_to)
        new += splice.text.encode(errors="surrogateescape")
        if edit:
            spans[edit] = spans.get(edit, (start, 0))[0], len(new)
    return bytes(new + text[copied_to:]), spans


def _realigning(splices: Iterable[Splice], original: Original) -> list[tuple[Splice, None]]:
    """A block that starts later on an edited line moves, so its other lines have to follow."""
    text, shifts = original.text, dict[int, int]()
    splices = [each for each in splices if "\n" not in each.text]
    for splice in splices:
        line_end = text.find(b"\n", splice.end)
        # What is put right before a block, as a bang is, becomes the block's own first token.
        after = max(splice.end, splice.start + 1)
        moved = [end for start, end in original.blocks if after <= start < line_end]
        width = len(splice.text) - len(text[splice.start : splice.end].decode(errors="replace"))
        while 0 <= line_end < max(moved, default=0):
            shifts[line_end + 1] = shifts.get(line_end + 1, 0) + width
            line_end = text.find(b"\n", line_end + 1)
    found = (_shifted(splices[0].file, text, start, width) for start, width in shifts.items())
    return [(each, None) for each in found if each]


def _shifted(file: str, text: bytes, line_start: int, width: int) -> Splice | None:
    line = text[line_start:].partition(b"\n")[0]
    code = line.removeprefix(b">").lstrip()
    if not code or code == line:
        return None
    at = line_start + len(line) - len(code)
    if width >= 0:
        return Splice(file, at, at, " " * width)
    return Splice(file, at + width, at, "") if text[at + width : at].isspace() else None
