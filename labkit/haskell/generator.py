"""Seeded Haskell projects with types, classes, instances and splices that run."""

import hashlib
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.edits import Edit
from labkit.haskell.generated_source import ModulePlan, module_source
from labkit.haskell.module_graph import ModuleGraph

MAX_MODULES = 5000
_USERS_PER_DEPENDENT_FILE = 10


@dataclass(frozen=True)
class ProjectShape:
    """`lines` and `fan_in` (imports) are per module, and `depth` counts layers of modules.

    The three shares are of all modules: those with splices, those that define what splices call,
    and those that splices reach through the helpers.
    """

    modules: int = 200
    lines: int = 100
    depth: int = 20
    fan_in: int = 4
    splice_share: float = 0.3
    helper_share: float = 0.01
    reach: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "modules": (8, MAX_MODULES),
            "lines": (50, 2000),
            "depth": (4, 200),
            "fan_in": (1, 50),
            "splice_share": (0.0, 0.9),
            "helper_share": (0.0, 0.2),
            "reach": (0.0, 0.9),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if not isinstance(value, int | type(low)) or not low <= value <= high:
                kind = "a whole number" if isinstance(low, int) else "a number"
                raise InputError(f"{name} must be {kind} from {low} to {high}, not {value!r}.")
        if self.depth > self.modules:
            raise InputError(f"depth {self.depth} needs as many modules. Lower it.")
        if self.reached + self.helpers + self.users > self.modules:
            raise InputError(
                "Modules with splices lie above the helpers and all that those reach. "
                "Lower splice_share or reach until the shares add up to less than 1."
            )

    @property
    def reached(self) -> int:
        return max(1, round(self.reach * self.modules))

    @property
    def helpers(self) -> int:
        return max(1, round(self.helper_share * self.modules))

    @property
    def users(self) -> int:
        return round(self.splice_share * self.modules)


class GeneratedProject:
    """A project and the edits made to it so far. The same shape always gives the same text."""

    def __init__(self, shape: ProjectShape) -> None:
        self.shape = shape
        self.plans = {plan.name: plan for plan in _plan(shape)}
        self.graph = ModuleGraph({name: plan.imports for name, plan in self.plans.items()})
        self.paths = {name: f"{name}.hs" for name in self.plans}
        self.helpers = [plan.name for plan in self.plans.values() if plan.is_helper]
        self.splicing = {plan.name for plan in self.plans.values() if plan.helper}
        self._edits: dict[str, Counter[Edit]] = {name: Counter() for name in self.plans}

    def source(self, module: str) -> bytes:
        return module_source(self.plans[module], self._edits[module]).encode()

    def digest(self) -> str:
        return hashlib.sha256(b"".join(map(self.source, self.plans))).hexdigest()[:32]

    def write(self, folder: Path) -> None:
        (folder / "assets").mkdir(parents=True, exist_ok=True)
        for module, plan in self.plans.items():
            (folder / self.paths[module]).write_bytes(self.source(module))
            if plan.dependent_file:
                (folder / plan.dependent_file).write_bytes(self._dependent_text(module))

    def possible_edits(self, module: str) -> list[Edit]:
        plan = self.plans[module]
        special = {Edit.HELPER: plan.is_helper, Edit.DEPENDENT_FILE: bool(plan.dependent_file)}
        return [edit for edit in Edit if special.get(edit, True)]

    def edit(self, module: str, edit: Edit) -> tuple[str, bytes]:
        """One more edit of this kind: the path and its new text. Nothing is written."""
        if module not in self.plans:
            raise InputError(f"The project has no module {module!r}. Choose one such as M0000.")
        if edit not in self.possible_edits(module):
            choices = ", ".join(self.possible_edits(module))
            raise InputError(f"{module} has no {edit} to edit. Choose from: {choices}.")
        self._edits[module][edit] += 1
        if edit is Edit.DEPENDENT_FILE:
            return str(self.plans[module].dependent_file), self._dependent_text(module)
        return self.paths[module], self.source(module)

    def _dependent_text(self, module: str) -> bytes:
        return b"word\n" * (self._edits[module][Edit.DEPENDENT_FILE] + 1)


def _plan(shape: ProjectShape) -> list[ModulePlan]:
    """Bottom to top: the modules that splices reach, then the helpers, then all others."""
    chance = random.Random(shape.seed)
    names = [f"M{number:04d}" for number in range(shape.modules)]
    helpers = range(shape.reached, shape.reached + shape.helpers)
    users = sorted(chance.sample(range(helpers.stop, shape.modules), shape.users))
    # Zipf's law: the nth helper has 1/n of the users of the first.
    weights = [1 / rank for rank in range(1, shape.helpers + 1)]
    helper_of = dict(zip(users, chance.choices(helpers, weights, k=len(users)), strict=True))
    calls = [
        _choose_calls(shape, number, max(1, shape.fan_in - (number in helper_of)), chance)
        for number in range(shape.modules)
    ]
    # Between them the helpers call the top of the reached part, and so lead to all of it.
    called = {lower for number in range(shape.reached) for lower in calls[number]}
    tops = [number for number in range(shape.reached) if number not in called]
    chance.shuffle(tops)
    for rank, number in enumerate(helpers):
        calls[number] = tops[rank :: shape.helpers] or [chance.choice(tops)]
    with_file = set(users[::_USERS_PER_DEPENDENT_FILE])
    plans = []
    for number, name in enumerate(names):
        taken = {*calls[number], helper_of.get(number)}
        free = (names[lower] for lower in range(number - 1, -1, -1) if lower not in taken)
        plans.append(
            ModulePlan(
                name=name,
                number=number,
                lines=shape.lines,
                calls=tuple(names[n] for n in calls[number] if n != helper_of.get(number)),
                optional_import=next(free, "Data.List"),
                is_helper=number in helpers,
                helper=names[helper_of[number]] if number in helper_of else None,
                dependent_file=f"assets/{name}.txt" if number in with_file else None,
            )
        )
    return plans


def _choose_calls(shape: ProjectShape, number: int, count: int, chance: random.Random) -> list[int]:
    """One module of the layer just below, and the others from anywhere below."""

    def layer_start(layer: int) -> int:
        return -(-layer * shape.modules // shape.depth)

    layer = number * shape.depth // shape.modules
    if layer == 0:
        return []
    first = chance.randrange(layer_start(layer - 1), layer_start(layer))
    others = chance.sample(range(layer_start(layer)), min(count, layer_start(layer)))
    return [first, *(other for other in others if other != first)][:count]
