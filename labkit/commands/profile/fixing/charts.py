"""The report's tables of the patch, and of what was tried."""

import pandas as pd

from labkit.charts.text import Prose, Table
from labkit.commands.profile.fixing.answer import before_and_after, outcome_of
from labkit.commands.profile.fixing.facts import FIRST_BUILDS, PATCH_FILE, fixing_of
from labkit.commands.profile.section import Exhibit, as_table
from labkit.measure.run import Run


def fixing_exhibits(run: Run) -> list[Exhibit]:
    if not (fixing := run.derived(fixing_of)):
        return [Prose(["To have small edits tried against a leak, run `labkit profile --fix`."])]
    found: list[Exhibit] = [Prose(["There is no patch. The answer says why."])]
    if fix := fixing.fix:
        notes = [
            f"The edits: {fix.edits}.",
            f"It is {PATCH_FILE} in the run folder. Use git apply in the target's folder.",
        ]
        patch = Table(pd.DataFrame({"paste": [fix.patch]}), "The patch", notes)
        found = [as_table(before_and_after(fix)), patch]
    rows = [
        (str(number), outcome_of(each), each.edits)
        for number, each in enumerate(fixing.attempts, FIRST_BUILDS + 1)
    ]
    tried = pd.DataFrame(rows, columns=["build", "peak, or what went wrong", "edits"])
    return [*found, Table(tried, "What was tried", folded=True)] if rows else found
