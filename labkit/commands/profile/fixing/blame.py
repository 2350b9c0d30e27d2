"""The edits that GHC's errors point to."""

from collections.abc import Iterable

from labkit.commands.profile.fixing.edits import Edit, Edited
from labkit.commands.profile.fixing.sources import file_among
from labkit.commands.profile.fixing.tabs import offset_at, without_tabs
from labkit.project.build_folder import ErrorPlace


def blamed(places: Iterable[ErrorPlace], edited: Edited) -> list[Edit]:
    return list(dict.fromkeys(edit for place in places for edit in _at(place, edited)))


def _at(place: ErrorPlace, edited: Edited) -> list[Edit]:
    """The innermost edit there, or else those on the line. One that guesses a type goes first."""
    file = file_among(place.file, edited.texts)
    if not file:
        return []
    text, spans = without_tabs(edited.texts[file]), edited.spans[file]
    offset = offset_at(text, place.line, place.column)
    start, end = offset_at(text, place.line, 1), offset_at(text, place.line + 1, 1)
    on_line = [each for each, span in spans.items() if span[0] < end and start <= span[1]]
    suspects = [each for each in on_line if each.guesses_a_type] or on_line
    around = [each for each in suspects if spans[each][0] <= offset <= spans[each][1]]
    return sorted(around, key=lambda each: spans[each][1] - spans[each][0])[:1] or suspects
