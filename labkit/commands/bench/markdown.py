"""Tables and sentences for a pull request. Whatever they hold is shown as text."""

import re
from collections.abc import Sequence

from labkit.charts.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]|~$!]|^[-+](?= )")
# No backslash keeps GitHub from reading a tag, a mention, an issue, an emoji or an address.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_LINKED = re.compile(r"[@#]|:(?=[\w/+-])|(?<=www)\.|(?<=GH)-", re.I)
_ZERO_WIDTH_SPACE = "&#8203;"


def as_text(text: str) -> str:
    line = " ".join(printable(text).split())
    line = _MARKUP.sub(r"\\\g<0>", line).translate(str.maketrans(_ENTITIES))
    return _LINKED.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line)


def markdown_table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    body = [line(list(map(as_text, row))) for row in rows]
    return "\n".join([line(columns), line(["---" for _ in columns]), *body])
