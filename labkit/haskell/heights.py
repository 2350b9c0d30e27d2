"""Pick modules by their height in the graph, as the HLS study picked the files that it edited."""

from collections.abc import Collection, Sequence

from labkit.haskell.module_graph import ModuleGraph


def _bottom_to_top(graph: ModuleGraph, among: Collection[str] | None) -> list[str]:
    modules = graph.order if among is None else among
    return sorted(modules, key=lambda module: (graph.levels[module], module))


def deep_module(graph: ModuleGraph, among: Collection[str] | None = None) -> str:
    """In the lowest tenth, the module that most others depend on.

    The study says that an edit to its deep file rebuilt nearly the whole project.
    """
    modules = _bottom_to_top(graph, among)
    tenth = max(1, len(modules) // 10)
    # In a real project, the first few names of the lowest level may be imported by nothing.
    lowest = [m for m in modules if graph.levels[m] <= graph.levels[modules[tenth - 1]]]
    candidates = modules[:tenth] if among is None else lowest
    return max(candidates, key=lambda module: graph.mask_above(module).bit_count())


def modules_near(
    graph: ModuleGraph,
    splicing: Collection[str],
    height: float,
    count: int,
    taken: Sequence[str] = (),
    among: Collection[str] | None = None,
) -> list[str]:
    """The modules nearest that share of the way up. Those with splices come first, since
    without one no edit would ever ask for bytecode."""
    modules = _bottom_to_top(graph, among)
    distance = {module: abs(place - height * len(modules)) for place, module in enumerate(modules)}
    nearest = sorted((m for m in modules if m not in taken), key=distance.__getitem__)
    window = nearest[: max(count, len(modules) // 6)]
    return sorted(window, key=lambda module: module not in splicing)[:count]


def deep_middle_and_top(
    graph: ModuleGraph, splicing: Collection[str], among: Collection[str] | None = None
) -> list[str]:
    """Deep, two-thirds of the way up, and near the top."""
    chosen = [deep_module(graph, among)]
    for height in (2 / 3, 1):
        chosen += modules_near(graph, splicing, height, 1, chosen, among)
    return chosen
