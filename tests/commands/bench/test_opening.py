import pytest

from labkit.commands.bench.facts import Candidate, History
from labkit.commands.bench.figures import Figure
from labkit.commands.bench.findings import Measured, Outcome
from labkit.commands.bench.wording import opening
from labkit.measure.stats import Comparison

RANGE = History(title="v1..v2", names=["first", "last"])


def changed(**ratios):
    figures = {}
    for metric, ratio in ratios.items():
        figure = Figure(metric)
        change = Comparison(ratio=ratio, low=ratio, high=ratio, rounds=5, kind=figure.kind)
        figures[figure] = Measured(1, change, "worse" if ratio > 1 else "better")
    candidate = Candidate(name="last", commit="last", subject="", ghc="", options="")
    return Outcome(candidate=candidate, figures=figures)


@pytest.mark.parametrize(
    ("histories", "ratios", "said"),
    [
        ([], {"allocated": 1.02, "time": 0.5}, "Worse: at last, allocation is 2% more."),
        (
            [],
            {"allocated": 1.0002, "time": 0.5},
            "Better: at last, the command is 2.00 times as fast.",
        ),
        ([], {"allocated": 1.0002}, "Hardly changed: at last, allocation is 0.02% more."),
        ([RANGE], {"allocated": 1.02}, "Worse: over v1..v2, allocation is 2% more."),
    ],
)
def test_neither_a_trifle_nor_the_end_of_a_range_is_blamed(histories, ratios, said):
    assert opening([changed(**ratios)], histories, []) == [said]
