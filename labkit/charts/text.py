"""Tables and sentences for a notebook or a report. Whatever they hold is shown as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

from labkit.lazy import pd
from labkit.units import MISSING

# JupyterLab would otherwise typeset whatever lies between two dollar signs.
_NO_MATH = "tex2jax_ignore mathjax_ignore"
_FIGURE = re.compile("-?[0-9]|[\N{LESS-THAN OR EQUAL TO}" + MISSING + "]|$")
_NAME = re.compile(r"`((?:[\w.]|&#x27;){1,80})`")
_LONGEST_LABEL = 32
# A longer table scrolls within the page.
_MOST_ROWS_IN_VIEW, _LONG = 60, ' style="max-height:40rem;overflow-y:auto"'


@dataclass(frozen=True)
class Table:
    """Cells are shown as they are, so format numbers first. A `verdict` column is highlighted."""

    frame: pd.DataFrame
    caption: str = ""
    notes: Sequence[str] = ()
    folded: bool = False

    def __repr__(self) -> str:
        return "\n".join([self.caption, plain_table(self.frame), *self.notes]).strip("\n")

    def _repr_html_(self) -> str:
        cells = self.frame.fillna("").astype(str)
        kinds = [_kind(str(name), list(column)) for name, column in cells.items()]
        names = list(map(str, cells.columns))
        # On a phone, a row of verdicts or findings is stacked, with each cell's heading before it.
        labels = names if "verdict" in kinds or "finding" in names else [""] * len(names)
        head = "".join(map(partial(_cell, "th"), names, kinds))
        body = "".join(
            f"<tr>{''.join(map(partial(_cell, 'td'), row, kinds, labels))}</tr>\n"
            for row in cells.itertuples(index=False)
        )
        caption = f'<p class="caption"><b>{escape(self.caption)}</b></p>' if self.caption else ""
        notes = "".join(f'<p class="note">{_sentences(note)}</p>' for note in self.notes)
        table = (
            f'<div class="scroll"{_LONG if len(cells) > _MOST_ROWS_IN_VIEW else ""}>'
            '<table style="margin-left:0">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>{notes}"
        )
        if self.folded:
            summary = f"<summary>{escape(self.caption)}</summary>"
            return f'<details class="{_NO_MATH}">{summary}{table}</details>'
        return f'<div class="{_NO_MATH}">{caption}{table}</div>'


@dataclass(frozen=True)
class Prose:
    """Computed paragraphs. `kind` is a class in the report's style sheet."""

    paragraphs: Sequence[str]
    kind: str = "prose"

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs)

    def _repr_html_(self) -> str:
        body = "".join(f"<p>{_sentences(paragraph)}</p>" for paragraph in self.paragraphs)
        return f'<div class="{self.kind} {_NO_MATH}">{body}</div>' if body else ""


@dataclass(frozen=True)
class Answer(Prose):
    """The first `boxed` paragraphs stand out, and the last is small print."""

    boxed: int = 1

    def _repr_html_(self) -> str:
        *said, note = self.paragraphs
        parts = [
            Prose(said[: self.boxed], "answer"),
            Prose(said[self.boxed :]),
            Prose([note], "note"),
        ]
        return "".join(part._repr_html_() for part in parts)


@dataclass(frozen=True)
class Group:
    """Several parts as one output. With `folded_as`, only those words show until a click."""

    parts: Sequence[Table | Prose | Group]
    folded_as: str = ""

    @property
    def frame(self) -> pd.DataFrame:
        """That of its first table, so that it can be used where a `Table` was."""
        return next((part.frame for part in self.parts if isinstance(part, Table)), pd.DataFrame())

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.parts))

    def _repr_html_(self) -> str:
        body = "".join(part._repr_html_() for part in self.parts)
        if body and self.folded_as:
            return f"<details><summary>{escape(self.folded_as)}</summary>{body}</details>"
        return body


NOT_RUN = Prose(["Not measured in this run."])


def disagreements_table(rows: Iterable[tuple[str, str]]) -> Table:
    """Where a study disagrees with itself: the topic, and what is off."""
    return Table(pd.DataFrame(list(rows), columns=["about", "what is off"]))


def plain_table(frame: pd.DataFrame) -> str:
    cells = frame.fillna("").astype(str).to_numpy().tolist()
    return aligned([list(map(str, frame.columns)), *cells])


def aligned(cells: Iterable[Sequence[str]]) -> str:
    """For a terminal: left-aligned columns, and nothing cut."""
    rows = [list(map(printable, row)) for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def printable(text: str) -> str:
    """A user's text, less the control characters with which it could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def _words(text: str) -> str:
    """Escaped, with no line break inside a flag such as -N4, and labkit's commands as code."""
    html = re.sub(r"`(labkit [^`]{1,80})`", r"<code>\1</code>", escape(text))
    return re.sub(r"(?<!\S)-\w{1,12}\b", r'<span style="white-space:nowrap">\g<0></span>', html)


def _sentences(text: str) -> str:
    """Our own, in which a name in backticks is code. In quoted source, backticks are Haskell's."""
    parts = re.split("(“[^”]*”)", _words(text))
    parts[::2] = [_NAME.sub(r"<code>\1</code>", each) for each in parts[::2]]
    return "".join(parts)


def _kind(name: str, cells: Sequence[str]) -> str:
    if name.endswith(": verdict"):
        return "verdict"
    if name in ("verdict", "stderr", "paste", "code"):
        return name
    if any(len(cell) > _LONGEST_LABEL for cell in cells):
        return "text"
    return "figure" if all(map(_FIGURE.match, cells)) else "label"


def _cell(tag: str, text: str, kind: str, label: str = "") -> str:
    content = _words(text)
    if tag == "td" and kind == "verdict" and text:
        content = f'<span class="verdict {re.sub("[^a-z]+", "-", text)}">{content}</span>'
    elif tag == "td" and kind in ("stderr", "paste", "code"):
        content = f"<pre>{escape(text)}</pre>"
    align = "right" if kind == "figure" else "left"
    named = f' data-label="{escape(label)}"' if label else ""
    return f'<{tag} class="{kind}-cell"{named} style="text-align:{align}">{content}</{tag}>'
