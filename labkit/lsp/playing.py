"""Play a script of edits on any editor, timed as the HLS study timed it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from labkit.lsp.metrics import PER_EDIT
from labkit.lsp.protocol import Editor, Location

Request = Literal["hover", "getDefinition", "completions", "code actions"]

_REQUESTS: dict[Request, Callable[[Editor, Location], object]] = {
    "hover": lambda editor, at: editor.hover(at),
    "getDefinition": lambda editor, at: editor.definition(at),
    "completions": lambda editor, at: editor.completions(at.module, ""),
    "code actions": lambda editor, at: editor.code_actions(at.module),
}


@dataclass(frozen=True)
class Script:
    """Each step gives new texts by path, asks `request` in each module, and waits until idle."""

    request: Request
    modules: tuple[str, ...]
    steps: tuple[dict[str, bytes], ...]


@dataclass(frozen=True)
class PlayedStep:
    """`rebuilds` is the editor's running count at the step's end."""

    waiting_s: float
    after_s: float
    responses: list[object]
    rebuilds: int | None


def play(editor: Editor, script: Script, started: float) -> list[PlayedStep]:
    """`started` is `time.perf_counter()` from before the editor began: starting is in step 1."""
    places: dict[str, Location] = {}
    played = []
    for step in script.steps:
        for path, text in step.items():
            editor.change(path, text)
        responses = []
        for module in script.modules:
            if module not in places:
                places[module] = editor.first_reference(module) or Location(module, 1, 1)
            responses.append(_REQUESTS[script.request](editor, places[module]))
        answered = time.perf_counter()
        editor.wait_until_idle()
        after_s = time.perf_counter() - answered
        played.append(PlayedStep(answered - started, after_s, responses, editor.rebuild_count()))
        started = time.perf_counter()
    return played


def played_values(played: list[PlayedStep]) -> dict[str, float]:
    """The study's metrics. A count that the editor does not have is left out."""
    first, *later = played
    waiting_s, after_s = sum(s.waiting_s for s in played), sum(s.after_s for s in played)
    values = {
        "time waiting for responses": waiting_s,
        "time after responding": after_s,
        "total time": waiting_s + after_s,
        "initial load time": first.waiting_s + first.after_s,
    }
    if later:
        requests = sum(len(step.responses) for step in later)
        values["average time per response"] = sum(step.waiting_s for step in later) / requests
        values[PER_EDIT] = sum(s.waiting_s + s.after_s for s in later) / len(later)
    if first.rebuilds is not None and (rebuilds := played[-1].rebuilds) is not None:
        values["GHC rebuilds"] = rebuilds
        if later:
            values["rebuilds per edit"] = (rebuilds - first.rebuilds) / len(later)
    return values
