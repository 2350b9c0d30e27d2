"""What a page of several studies says of one run."""

from typing import Any

from labkit.charts.text import Answer, Group
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.study import Study
from labkit.workbench import verdict_tables
from labkit.workbench.footnote import footnote


def overview(study: Study[Any, Any], run: Run) -> Group:
    """The opening of the answer, with the count of verdicts and the conditions."""
    result: Result = study.result(run)
    opening, _ = result.opening_and_rest()
    return Group([Answer([*opening, footnote(result, run)], boxed=len(opening))])


def in_a_few_lines(study: Study[Any, Any], run: Run) -> list[str]:
    """For a terminal. What was just measured comes before what an earlier recording found."""
    result: Result = study.result(run)
    if run.origin == "measured" and result.measured_here:
        said = [" ".join(result.measured_here), f"Recorded earlier: {result.first_sentence}"]
    else:
        said = [" ".join(result.opening_and_rest()[0])]
    return [*said, footnote(result, run)]


def folded_verdicts(study: Study[Any, Any], run: Run) -> Group:
    return Group(verdict_tables.main_first(study.result(run), run.origin).parts, "The verdicts")
