"""Sequences of edits. After each, the build with the plugin must equal a clean one without it.

Only a "paired" case or an unreliable kind of project has an excuse: that stock GHC, given the same
edits, is stale in the same way.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from labkit.toolchains.ghc import Ghc
from splice_edits.builds import Outcome, Project, Way
from splice_edits.cases import Case, State

Kind = Callable[[Ghc, Path], Project]


@dataclass(frozen=True)
class Step:
    """Only a step that has the plugin, and is not stopped, is checked."""

    state: State
    way: Way
    has_plugin: bool = True
    stop_at: int | None = None
    jobs: int = 1
    wakings: int = 0


class StaleBuildError(AssertionError):
    pass


@contextmanager
def new_project(ghc: Ghc, kind: Kind = Project) -> Iterator[Project]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(kind(ghc, Path(scratch, "project"))) as project,
    ):
        yield project


@cache
def clean_build(ghc: Ghc, kind: Kind, case: Case, state: State, way: Way) -> Outcome:
    return stock_build(ghc, kind, case, [Step(state, way)])


def stock_build(ghc: Ghc, kind: Kind, case: Case, steps: Sequence[Step]) -> Outcome:
    """The last of the same builds, in one folder and without the plugin."""
    with new_project(ghc, kind) as project:
        for step in steps:
            project.write(case.files(step.state, step.wakings))
            outcome = project.build(step.way, stop_at=step.stop_at)
        return outcome


def check_every_edit(
    project: Project, plugin: Sequence[str], case: Case, *, is_split: bool = False
) -> Counter[str]:
    """Also that the edits matter, and that the unrelated one is spared where it should be."""
    counts: Counter[str] = Counter()
    steps = every_edit(case, first_way(case, is_split=is_split))
    first, unrelated, *rest = walk(project, plugin, case, steps, counts)
    assert first.output is not None, first.messages
    if "steady" not in case.traits and not project.is_unreliable:
        assert any(outcome != first for outcome in rest), f"no edit of {case.name} changes anything"
    falls_back = "falls-back" in case.traits
    assert ("User" in unrelated.compiled) == falls_back, (case.name, project.notes)
    return counts


def check_every_woken_edit(
    project: Project, plugin: Sequence[str], case: Case, *, is_split: bool = False
) -> Counter[str]:
    """Every module is compiled again each time, so all depends on which object files are kept."""
    counts: Counter[str] = Counter()
    way = first_way(case, is_split=is_split)
    steps = woken_edits(case, way, can_drop_plugin=type(project) is Project)
    first, unrelated, *rest = walk(project, plugin, case, steps, counts)
    assert first.output is not None, first.messages
    if "steady" not in case.traits:
        assert any(outcome != first for outcome in rest), f"no edit of {case.name} changes anything"
    assert "User" in unrelated.kept, (case.name, project.notes)
    return counts


def first_way(case: Case, *, is_split: bool = False) -> Way:
    return Way(("-dynamic", "-O" if "optimised" in case.traits else "-O0"), is_split)


def changed(state: State, place: int, choice: int) -> State:
    return (*state[:place], choice, *state[place + 1 :])


def with_unrelated_edit(case: Case, state: State) -> State:
    place = case.unrelated_place
    return changed(state, place, (state[place] + 1) % case.choices[place])


def every_edit(case: Case, way: Way) -> Iterator[Step]:
    """The unrelated edit first, and then each other text of each place. Each is then undone."""
    first = case.first_state
    yield Step(first, way)
    yield Step(state := with_unrelated_edit(case, first), way)
    for place, choices in enumerate(case.choices):
        if place == case.unrelated_place:
            continue
        for choice in [*range(1, choices), 0]:
            state = changed(state, place, choice)
            if "paired" in case.traits:
                state = with_unrelated_edit(case, state)
            yield Step(state, way)


def woken_edits(case: Case, way: Way, *, can_drop_plugin: bool) -> Iterator[Step]:
    """At the end, the last edit is made again without the plugin, and undone with it."""
    steps = list(every_edit(case, way))
    if can_drop_plugin and len(steps) > 2:
        steps += [replace(steps[-2], has_plugin=False), steps[-1]]
    return (replace(step, wakings=number) for number, step in enumerate(steps))


def random_edits(case: Case, seed: str, edits: int) -> Iterator[Step]:
    """Between the edits that are checked come others, built without the plugin or interrupted."""
    chance = random.Random(f"{case.name} {seed}")
    is_split = "home" not in case.traits and chance.random() < 0.25
    linking = chance.choice([("-dynamic",), ("-dynamic",), (), ("-dynamic-too",)])
    levels = ["-O"] if "optimised" in case.traits else ["-O0", "-O"]
    is_paired = "paired" in case.traits
    step = Step(
        case.first_state, Way((*(() if is_split else linking), chance.choice(levels)), is_split)
    )
    yield step

    def edited(before: Step) -> Step:
        place = chance.randrange(len(case.choices))
        others = [each for each in range(case.choices[place]) if each != before.state[place]]
        state = changed(before.state, place, chance.choice(others))
        if place != case.unrelated_place and chance.random() < (0.8 if is_paired else 0.2):
            state = with_unrelated_edit(case, state)
        wakings = before.wakings + (chance.random() < 0.6)
        return replace(before, state=state, jobs=chance.choice([1, 2]), wakings=wakings)

    for _ in range(edits):
        event = chance.random()
        if event < 0.1:
            yield replace(edited(step), has_plugin=False)
        elif event < 0.25:
            yield replace(edited(step), stop_at=chance.randint(1, 3))
        elif event < 0.3:
            flags = (*step.way.flags[:-1], chance.choice(levels))
            step = replace(step, way=replace(step.way, flags=flags))
        yield (step := edited(step))


def walk(
    project: Project, plugin: Sequence[str], case: Case, steps: Iterator[Step], counts: Counter[str]
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    taken = []
    ghc = project.ghc
    kind: Kind = type(project)
    for step in steps:
        taken.append(step)
        project.write(case.files(step.state, step.wakings))
        flags = [*(plugin if step.has_plugin else ()), f"-j{step.jobs}"]
        outcome = project.build(step.way, flags, step.stop_at)
        if step.stop_at or not step.has_plugin:
            counts["builds interrupted" if step.stop_at else "builds without the plugin"] += 1
            continue
        clean = clean_build(ghc, kind, case, step.state, step.way)
        if wrong := project.as_heard(outcome).differences(project.as_heard(clean)):
            has_excuse = "paired" in case.traits or project.is_unreliable
            stock = stock_build(ghc, kind, case, taken) if has_excuse else clean
            if not wrong <= stock.differences(clean):
                raise StaleBuildError(f"{case.name}: differs in {wrong}: {outcome}, after {taken}")
            counts["edits after which stock GHC is as stale"] += 1
        if outcomes:
            counts["edits checked"] += 1
            counts["of those, with the splice spared"] += "User" not in outcome.compiled
            counts["object files kept"] += len(outcome.kept)
        outcomes.append(outcome)
    return outcomes
