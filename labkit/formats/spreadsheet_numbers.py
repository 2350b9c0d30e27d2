"""Numbers as a spreadsheet saves them: with thousands separators, or with a decimal comma."""

import re
from collections.abc import Sequence

_SPACES = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DIGITS, _WITH_POINTS = re.compile(r"\d++"), re.compile(r"[-+.eE\d]++")
_OTHER = {".": ",", ",": "."}
# By decimal mark. In India, all groups but the last have two digits.
_NUMBER = {
    point: re.compile(
        rf"\d*+(?:[{point}]\d*+)?(?:[eE][-+]?\d++)?|NaN"
        rf"|[1-9]\d{{0,2}}([{group}{_SPACES}])(?:\d{{2,3}}\1)*\d{{3}}(?:[{point}]\d++)?"
    )
    for point, group in _OTHER.items()
}
_NO_SPACES = str.maketrans("", "", _SPACES)


class AmbiguousNumberError(ValueError):
    """Its text is the cell, such as 1,234."""


def numbers_of(cells: Sequence[str], usual_point: str, *, are_whole: bool) -> list[float]:
    """The numbers of one row, which share a decimal mark. Raises ValueError for any other text.

    `usual_point` is the mark that goes with the file's separator. If the tool writes only numbers
    that `are_whole`, a mark before three last digits separates thousands.
    """
    plain = _DIGITS if are_whole or usual_point != "." else _WITH_POINTS
    if plain.fullmatch("".join(cells)):  # as the tools write them, and several times as fast
        return list(map(float, cells))
    points = [point for point, form in _NUMBER.items() if all(map(form.fullmatch, cells))]
    if not points:
        raise ValueError("not numbers")
    point = points[0]
    if len(points) > 1 and (found := next(filter(None, map(_EITHER_WAY.fullmatch, cells)), None)):
        point = _OTHER[found[1]] if are_whole else found[1]
        if not are_whole and point != usual_point:
            raise AmbiguousNumberError(found[0])
    return [
        float(cell.translate(_NO_SPACES).replace(_OTHER[point], "").replace(point, "."))
        for cell in cells
    ]
