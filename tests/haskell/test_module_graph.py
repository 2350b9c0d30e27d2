from labkit.haskell.module_graph import ModuleGraph, describe_cycle


def test_order_levels_and_reach():
    graph = ModuleGraph({"Top": ["Mid", "Data.List"], "Mid": ["Low"], "Low": [], "Aside": ["Low"]})
    assert graph.order.index("Low") < graph.order.index("Mid") < graph.order.index("Top")
    assert graph.levels == {"Low": 0, "Mid": 1, "Aside": 1, "Top": 2}
    assert graph.below(["Top"]) == {"Mid", "Low"}
    assert graph.above(["Low"]) == {"Mid", "Top", "Aside"}
    assert {name for name in graph.order if graph.is_below(name, "Top")} == {"Mid", "Low"}


def test_cycles_are_named_in_the_direction_of_imports():
    graph = ModuleGraph({"C": ["A"], "A": ["B"], "B": ["C"], "Self": ["Self"], "Fine": ["A"]})
    assert {name: describe_cycle(cycle) for name, cycle in graph.cycles.items()} == {
        **dict.fromkeys("ABC", "import cycle: A imports B imports C imports A"),
        "Self": "import cycle: Self imports Self",
    }
