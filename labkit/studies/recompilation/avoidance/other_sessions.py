"""The real server on other edits, on one thread and on a public project, as recorded."""

import pandas as pd

from labkit.charts.text import Table
from labkit.lsp.metrics import PER_EDIT
from labkit.measure.wording import speed
from labkit.studies.recompilation.sets.claims import PUBLISHED_SET_1, PUBLISHED_STRATEGIES
from labkit.studies.recompilation.sets.real_server import Recording, recording, small_recording

BEFORE, *_, AFTER = PUBLISHED_STRATEGIES
_RESPONSE = "average time per response"
# By their folders in data/real_server.
_OTHER_EDITS = {
    "body": "an edit to a function's body",
    "export": "a new export",
    "shellcheck": "the study's edit to ShellCheck",
}
_ONE_THREAD = {"one-thread": "the study's edit, on one thread"}


def _sessions(names: dict[str, str]) -> dict[str, Recording]:
    return {
        name: recording(f"real_server/{folder}", PUBLISHED_SET_1) for folder, name in names.items()
    }


def on_the_least_gain() -> str:
    changes = {
        name: each.change(PER_EDIT, AFTER, BEFORE) for name, each in _sessions(_OTHER_EDITS).items()
    }
    least = max(changes, key=lambda name: changes[name].ratio)
    return (
        f"Of {len(changes)} other edits that we recorded on smaller projects, {least} gains "
        f"least: HLS gets through that edit {speed(changes[least], with_interval=False)}."
    )


def _medians(session: Recording, metric: str) -> str:
    texts = (session.run.median_text(session.benchmark, each, metric) for each in (BEFORE, AFTER))
    return " to ".join(texts)


def other_sessions_table() -> Table:
    usual = small_recording(PUBLISHED_SET_1)
    sessions = {"the study's edit": usual} | _sessions(_OTHER_EDITS | _ONE_THREAD)
    rows = [
        {
            "session": name,
            "rebuilds per edit": _medians(each, "rebuilds per edit"),
            "edit to idle": _medians(each, PER_EDIT),
            "change in that": str(each.change(PER_EDIT, AFTER, BEFORE)),
            "one response": _medians(each, _RESPONSE),
            "change in a response": str(each.change(_RESPONSE, AFTER, BEFORE)),
        }
        for name, each in sessions.items()
    ]
    notes = [
        f"All edit three files, on two threads and on a generated project of {usual.modules} "
        "modules unless the row says otherwise. Brackets hold 95% intervals.",
        f"The edit to a body may look too cheap, since {AFTER} can miss a change to a splice's "
        "helper after a warm start.",
        "HLS answers from its previous build, so a response needs no compiling. On one thread it "
        "has to take turns with the rebuild, and so its time says little about a version.",
    ]
    return Table(pd.DataFrame(rows), f"From {BEFORE} to {AFTER} (real server, recorded)", notes)
