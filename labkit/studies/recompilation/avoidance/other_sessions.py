"""The real server on other edits, on one thread and on a public project, as recorded."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from labkit.charts.text import Table
from labkit.files import bundled
from labkit.lsp.sets import is_set_1
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.measure.wording import speed
from labkit.studies.recompilation.sets.claims import PUBLISHED_STRATEGIES
from labkit.studies.recompilation.sets.real_server import server_run

BEFORE, *_, AFTER = PUBLISHED_STRATEGIES
_EDIT, _RESPONSE = "time per edit", "average time per response"
# By their folders in data/real_server.
_OTHER_EDITS = {
    "body": "an edit to a function's body",
    "export": "a new export",
    "shellcheck": "the study's edit to ShellCheck",
}
_ONE_THREAD = {"one-thread": "the study's edit, on one thread"}


@dataclass(frozen=True)
class Session:
    name: str
    run: Run

    @property
    def benchmark(self) -> str:
        return next(filter(is_set_1, self.run.plans))

    def change(self, metric: str) -> Comparison:
        return self.run.compare(self.benchmark, AFTER, metric)

    def medians(self, metric: str) -> str:
        texts = (self.run.median_text(self.benchmark, each, metric) for each in (BEFORE, AFTER))
        return " to ".join(texts)


@cache
def sessions() -> dict[str, Session]:
    return {
        folder: Session(name, Run(bundled("data") / "real_server" / folder))
        for folder, name in (_OTHER_EDITS | _ONE_THREAD).items()
    }


def on_the_least_gain() -> str:
    least = max((sessions()[name] for name in _OTHER_EDITS), key=lambda s: s.change(_EDIT).ratio)
    return (
        f"Of {len(_OTHER_EDITS)} other edits that we recorded, {least.name} gains least: HLS gets "
        f"through that edit {speed(least.change(_EDIT), with_interval=False)}."
    )


def other_sessions_table() -> Table:
    rows = [
        {
            "session": each.name,
            "rebuilds per edit": each.medians("rebuilds per edit"),
            "edit to idle": each.medians(_EDIT),
            "change in that": str(each.change(_EDIT)),
            "one response": each.medians(_RESPONSE),
            "change in a response": str(each.change(_RESPONSE)),
        }
        for each in (Session("the study's edit", server_run()), *sessions().values())
    ]
    notes = [
        "All edit three files, on two threads and on the generated project unless the row says "
        "otherwise. Brackets hold 95% intervals.",
        f"The edit to a body may look too cheap, since {AFTER} can miss a change to a splice's "
        "helper after a warm start.",
        "HLS answers from its previous build, so a response needs no compiling. On one thread it "
        "has to take turns with the rebuild, and so its time says little about a version.",
    ]
    return Table(pd.DataFrame(rows), f"From {BEFORE} to {AFTER} (real server, recorded)", notes)
