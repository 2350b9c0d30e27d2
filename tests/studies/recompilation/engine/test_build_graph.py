from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.studies.recompilation.engine.build_graph import BuildGraph

CELLS = 8


class Sheet:
    """Cell n is its input plus, if that is odd, all lower cells, or else only the one below."""

    def __init__(self):
        self.graph = BuildGraph()
        self.inputs = [0] * CELLS
        self.runs = []

    def input(self, index):
        return self.inputs[index]

    def cell(self, index):
        self.runs.append(index)
        own = self.graph.get(self.input, index)
        return (own + sum(self.graph.get(self.cell, lower) for lower in reads(index, own))) % 3

    def set(self, index, value):
        self.inputs[index] = value
        self.graph.invalidate(self.input, index)


def reads(index, own):
    return range(index) if own % 2 else range(index)[-1:] if own < 4 else ()


def from_nothing(inputs):
    cells = []
    for index, own in enumerate(inputs):
        cells.append((own + sum(cells[lower] for lower in reads(index, own))) % 3)
    return cells


cell_numbers = st.integers(0, CELLS - 1)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(cell_numbers, st.integers(0, 5), cell_numbers, st.booleans())))
def test_values_are_those_from_nothing_and_no_rule_runs_twice(steps):
    sheet = Sheet()
    for index, value, asked, settles in steps:
        sheet.runs.clear()
        sheet.set(index, value)
        assert sheet.graph.get(sheet.cell, asked) == from_nothing(sheet.inputs)[asked]
        assert all(run <= asked for run in sheet.runs)
        if settles:
            sheet.graph.settle()
            for cell, right in enumerate(from_nothing(sheet.inputs)):
                assert sheet.graph.previous(sheet.cell, cell) in (None, right)
        assert len(sheet.runs) == len(set(sheet.runs))


def test_an_unchanged_value_cuts_off_its_dependents():
    sheet = Sheet()
    sheet.graph.get(sheet.cell, CELLS - 1)
    sheet.runs.clear()
    sheet.set(0, 3)
    sheet.graph.settle()
    assert sheet.runs == [0]


def test_a_rule_sees_its_previous_value():
    graph = BuildGraph()

    def count(key):
        return (graph.previous(count, key) or 0) + 1

    assert graph.get(count, "runs") == graph.get(count, "runs") == 1
    graph.invalidate(count, "runs")
    assert graph.get(count, "runs") == 2
